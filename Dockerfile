FROM --platform=$BUILDPLATFORM node:22-bookworm-slim AS pages
WORKDIR /src/web
COPY web/package.json web/package-lock.json web/.npmrc ./
RUN npm ci --loglevel error
COPY schema.graphqls /src/
COPY web/ ./
RUN npm run --silent build

FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS binary
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=pages /src/web/built/dist web/built/dist
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags=grpcnotrace -ldflags "-s -w -X main.version=$VERSION" -o /tidegate ./cmd/tidegate

# The binary is static and writes no file. The authorities are for OIDC, Redis and webhooks.
FROM scratch
COPY --from=binary /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=binary /tidegate /src/LICENSE /
USER 65532:65532
EXPOSE 8080 9090 9443
ENTRYPOINT ["/tidegate"]
