# Needs Go and make. Everything else is installed on first use; see docs/development.md.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BENCH ?= .
# The fuzz tests whose names match FUZZ run for FUZZTIME each.
FUZZ ?= .
FUZZTIME ?= 1m
MEMBERS ?= 0
# The demo's Kubernetes, such as 1.30, and its gates, such as AllBeta=true.
KUBERNETES ?=
FEATURE_GATES ?=
IMAGE ?= tidegate
# The nodes' platform, which need not be this machine's.
IMAGE_PLATFORM ?= linux/amd64
# 1 also pushes the image.
PUSH ?=
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
# Every target compiles alike, so all of them, and every checkout, share one build cache.
# Without gRPC's debug pages nothing calls methods by name, so the linker drops a quarter of the program.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS 2>/dev/null) -trimpath -tags=grpcnotrace)
# test/kruise needs OpenKruise and test/traffic a network namespace, so each is built only with its tag.
ALL_TAGS := -tags=grpcnotrace,kruise,traffic
TOOL := go tool -modfile=tools/go.mod
GENERATED := internal/gateway/zz_generated.deepcopy.go internal/kruise/zz_generated.deepcopy.go deploy/crds deploy/manifests internal/graphql/generated/zz_generated.go k8s/api/v1alpha1/zz_generated.deepcopy.go web/src/kinds.json
NPM = npm=$$(go run ./cmd/program npm) && PATH="$$(dirname "$$npm"):$$PATH" && cd web && npm
PAGES := web/built/dist/explorer.html
LINTER = linter=$$(go run ./cmd/program golangci-lint) && "$$linter"
# The packages whose tests need no cluster: those that do not import the sandbox, directly or through the rig.
UNIT = $(or $(shell go list -e -test -f '{{.ImportPath}} {{join .Deps " "}}' ./... | \
  awk '$$1 ~ /\.test$$/ && !/tidegate\/k8s\/sandbox( |$$)/ { sub(/\.test$$/, "", $$1); print $$1 }'), \
  $(error go list found no tests))
# The race detector needs cgo, and so a second compile of every dependency. Without inlining and debug data that
# is quicker. The standard library keeps its inlining, since the tests spend much of their time in it.
RACE := -race -gcflags='all=-l -dwarf=false' -gcflags='std=-dwarf=false'
# OpenKruise's built manager and the folder of its CRDs. test-kruise needs them, and bench compares with them if given.
KRUISE = KRUISE_MANAGER='$(abspath $(KRUISE_MANAGER))' KRUISE_CRDS='$(abspath $(KRUISE_CRDS))'
# With ARGO_CONTROLLER, the built controller of Argo Rollouts, and ARGO_CRDS, the folder of its CRDs, that takes turns too.
RUN_BENCH = $(KRUISE) ARGO_CONTROLLER='$(abspath $(ARGO_CONTROLLER))' ARGO_CRDS='$(abspath $(ARGO_CRDS))' \
  TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' go test ./test/bench -run '^$$' -benchtime 1x -bench

.PHONY: pages installer dependencies programs build dist image demo unit test test-versions race race-build fuzz bench
.PHONY: bench-quick test-kruise test-traffic format lint generate check-generated contract has-go

web/node_modules/.package-lock.json: web/package-lock.json | has-go
	$(NPM) ci --loglevel error

$(PAGES): web/node_modules/.package-lock.json schema.graphqls $(wildcard web/*.html web/*.ts) $(shell find web/src -type f -not -path '*/generated/*')
	$(NPM) run --silent build

pages: $(PAGES)

# These two only fill the build cache, with the flags of every other target, so that CI can do that while it waits.
installer: has-go
	go build -o /dev/null ./cmd/program

dependencies: has-go
	go list -e -deps -test -f '{{if and .Module (not .Module.Main)}}{{.ImportPath}}{{end}}' ./... | xargs go build

# The programs that the tests run.
programs: has-go
	go run ./cmd/program etcd kube-apiserver kube-controller-manager kubectl redis-server prometheus promtool helm helm3 helm4 traefik >/dev/null

build: has-go
	@$(MAKE) --no-print-directory $(PAGES) || echo 'The pages could not be built, so the binary serves only the API.'
	go build -ldflags '-X main.version=$(VERSION)' -o bin/tidegate ./cmd/tidegate

# Unlike build, this never goes without the pages.
dist: $(PAGES)
	@set -e; mkdir -p '$(DIST)'; out=$$(cd '$(DIST)' && pwd); rm -f "$$out"/tidegate_*.tar.gz; \
	stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	for platform in $(PLATFORMS); do \
	  name=tidegate_$(VERSION)_$${platform%/*}_$${platform#*/}; echo "$(DIST)/$$name.tar.gz"; \
	  GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -ldflags '-s -w -X main.version=$(VERSION)' -o "$$stage/$$name/tidegate" ./cmd/tidegate; \
	  cp -R LICENSE README.md schema.graphqls docs deploy "$$stage/$$name"; rm "$$stage/$$name"/deploy/*.go; \
	  tar -C "$$stage" -czf "$$out/$$name.tar.gz" "$$name"; \
	done; \
	cd "$$out"; $$(command -v sha256sum || echo shasum -a 256) tidegate_*.tar.gz > SHA256SUMS

image: $(PAGES)
	@set -e; mkdir -p '$(DIST)'; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	set -- $(subst /, ,$(IMAGE_PLATFORM)); \
	GOOS=$$1 GOARCH=$$2 GOARM=$(patsubst linux/arm/v%,%,$(filter linux/arm/v%,$(IMAGE_PLATFORM))) \
	  go build -ldflags '-s -w -X main.version=$(VERSION)' -o "$$stage/tidegate" ./cmd/tidegate; \
	go run ./cmd/image --binary "$$stage/tidegate" --tag '$(IMAGE):$(VERSION)' --push='$(or $(PUSH),0)' \
	  --output '$(DIST)/tidegate_$(VERSION)_$(subst /,_,$(IMAGE_PLATFORM)).image.tar'

demo: build
	go build -o bin/demo ./cmd/demo
	exec bin/demo --tidegate bin/tidegate --members $(MEMBERS) --kubernetes '$(KUBERNETES)' --feature-gates '$(FEATURE_GATES)'

unit: has-go
	@go test -vet=off $(UNIT)

# One package at a time: each starts control planes of its own. Tests mostly wait, so several run at once. Vet is lint's job.
test: $(PAGES) build programs
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' $(TOOL) gotestsum -- -vet=off -count=1 -p 1 -parallel 6 -timeout 20m ./...

# `make test` has only the oldest and the newest.
test-versions: build
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' $(TOOL) gotestsum --format testname -- \
	  -vet=off -count=1 -parallel 6 -timeout 30m ./test/versions -all-versions

# The tests have no network, so their programs are installed first.
test-kruise:
	@[ -n '$(KRUISE_MANAGER)' ] && [ -n '$(KRUISE_CRDS)' ] || { \
	  echo "Set KRUISE_MANAGER to OpenKruise's built manager, and KRUISE_CRDS to the folder of its CRDs."; exit 1; }
	@$(MAKE) --no-print-directory build programs
	$(KRUISE) TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' $(TOOL) gotestsum --format testname -- \
	  $(ALL_TAGS) -vet=off -count=1 -parallel 6 -timeout 20m ./test/kruise

# These tests have no network either. They mostly wait for drains.
test-traffic: build programs
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' $(TOOL) gotestsum --format testname -- \
	  $(ALL_TAGS) -vet=off -count=1 -parallel 12 -timeout 10m ./test/traffic

# In the journey only the server has the race detector. The rig fails a test whose server has reported a race.
race: race-build
	@CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test $(RACE) -vet=off $(UNIT)
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate-race' \
	  go test -vet=off -count=1 -parallel 6 ./test/operations -run '^TestEveryPartFailsUnderLoad$$'

# Compiles what `make race` needs and runs nothing, so CI can do it beside other tests.
race-build: has-go
	CGO_ENABLED=1 go build $(RACE) -o bin/tidegate-race ./cmd/tidegate
	@CGO_ENABLED=1 go list $(RACE) -test -export $(UNIT) >/dev/null

# Go fuzzes one function at a time. A failure does not stop the others.
fuzz: has-go
	@found=$$(grep -rEo --include='*_test.go' --exclude-dir=node_modules '^func Fuzz[A-Za-z0-9_]*' . | \
	  sed 's|/[^/]*:func |:|' | grep -E ':.*($(FUZZ))' | sort); \
	[ -n "$$found" ] || { echo 'No fuzz test matches $(FUZZ).'; exit 1; }; \
	failed=; for test in $$found; do \
	  echo "$$test"; \
	  go test -vet=off "$${test%:*}" -run '^$$' -fuzz "^$${test#*:}\$$" -fuzztime '$(FUZZTIME)' || failed="$$failed $$test"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }

# Those of test/traffic come last, since they need a network namespace.
bench: build programs
	$(RUN_BENCH) '$(BENCH)'
	TIDEGATE_TEST_BINARY='$(CURDIR)/bin/tidegate' \
	  go test $(ALL_TAGS) ./test/traffic -run '^$$' -bench '$(BENCH)' -benchtime 1x

bench-quick: build programs
	$(RUN_BENCH) HundredRollouts

format: web/node_modules/.package-lock.json
	$(LINTER) fmt
	$(NPM) run --silent format

lint: web/node_modules/.package-lock.json
	$(NPM) run --silent lint
	go vet $(ALL_TAGS) ./...
	$(LINTER) run --timeout 25m

generate: has-go
	$(TOOL) controller-gen object crd:allowDangerousTypes=true paths=./k8s/api/... output:crd:dir=deploy/crds
	$(TOOL) controller-gen object paths=./internal/kruise paths=./internal/gateway
	$(TOOL) gqlgen generate
	go test -vet=off -count=1 ./web -run TableOfKinds -update
	helm=$$(go run ./cmd/program helm) && rendered=$$("$$helm" template tidegate ./deploy --namespace tidegate-system --kube-version 1.30.0 \
	  --set installGuard=false,auth.tokens.existingSecret=tidegate-jwt,redis.existingSecret=tidegate-redis) && \
	  { echo '# Rendered from the chart by `make generate`. docs/operations.md says what else an install needs.'; \
	    printf '%s\n' "$$rendered" | grep -v -e '^ *$$' -e '^# Source:'; } > deploy/manifests/tidegate.yaml

check-generated: has-go
	@before=$$(find $(GENERATED) -type f | sort | xargs cksum) && $(MAKE) --no-print-directory generate && \
	  [ "$$before" = "$$(find $(GENERATED) -type f | sort | xargs cksum)" ] || { echo 'Generated files were stale. Commit the result of make generate.'; exit 1; }
	go mod tidy -diff

# Records the API and the CRDs as they are, unless they break what is on record. FORCE=1 overrules that.
contract: web/node_modules/.package-lock.json
	go test ./test/contract -count=1 -update $(if $(FORCE),-force)

has-go:
	@command -v go >/dev/null || { echo 'Install Go 1.26 or later (https://go.dev/dl/) and put it on PATH.'; exit 1; }
