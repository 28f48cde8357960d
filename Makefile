# Needs Go and make. Everything else is installed on first use; see docs/development.md.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BENCH ?= .
MEMBERS ?= 0
TOOL := go tool -modfile=tools/go.mod
GENERATED := deploy/crds graph/zz_generated.go k8s/api/v1alpha1/zz_generated.deepcopy.go
NPM = npm=$$(go run ./cmd/program npm) && PATH="$$(dirname "$$npm"):$$PATH" && cd web && npm
PAGES := web/built/dist/explorer.html

.PHONY: build demo test bench lint generate check-generated contract has-go

web/node_modules/.package-lock.json: web/package-lock.json | has-go
	$(NPM) ci --loglevel error

$(PAGES): web/node_modules/.package-lock.json schema.graphqls $(wildcard web/*.html web/*.ts) $(shell find web/src -type f -not -path '*/generated/*')
	$(NPM) run --silent build

build: has-go
	@$(MAKE) --no-print-directory $(PAGES) || echo 'The pages could not be built, so the binary serves only the API.'
	go build -ldflags '-X main.version=$(VERSION)' -o bin/tidegate ./cmd/tidegate

demo: build
	go build -o bin/demo ./cmd/demo
	exec bin/demo --tidegate bin/tidegate --members $(MEMBERS)

# One package at a time: each starts control planes of its own. Tests mostly wait, so several run at once.
test: $(PAGES) build
	go run ./cmd/program etcd kube-apiserver kube-controller-manager kubectl redis-server prometheus >/dev/null
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' $(TOOL) gotestsum -- -count=1 -p 1 -parallel 6 -timeout 20m ./...

bench: build
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' go test ./test/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 60m

lint: web/node_modules/.package-lock.json
	$(NPM) run --silent lint
	go vet ./...
	linter=$$(go run ./cmd/program golangci-lint) && "$$linter" run --timeout 15m

generate: has-go
	$(TOOL) controller-gen object crd:allowDangerousTypes=true paths=./k8s/api/... output:crd:dir=deploy/crds
	$(TOOL) gqlgen generate

check-generated: has-go
	@before=$$(find $(GENERATED) -type f | sort | xargs cksum) && $(MAKE) --no-print-directory generate && \
	  [ "$$before" = "$$(find $(GENERATED) -type f | sort | xargs cksum)" ] || { echo 'Generated files were stale. Commit the result of make generate.'; exit 1; }
	go mod tidy -diff

# Records the API and the CRDs as they are, unless they break what is on record. FORCE=1 overrules that.
contract: web/node_modules/.package-lock.json
	go test ./test/contract -count=1 -update $(if $(FORCE),-force)

has-go:
	@command -v go >/dev/null || { echo 'Install Go 1.26 or later (https://go.dev/dl/) and put it on PATH.'; exit 1; }
