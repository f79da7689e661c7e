# One of the four commands as an image, laid out as `make images` does it.
# From the repository's root:
#   docker build -f deploy/Dockerfile --build-arg COMMAND=order-svc -t seckill-order-svc:local .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG COMMAND TARGETARCH
ARG VERSION=dev
ARG COMMIT
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH GOWORK=off go build -trimpath -o /seckill -ldflags "-s -w \
      -X github.com/seckill/seckill/internal/version.release=$VERSION \
      -X github.com/seckill/seckill/internal/version.commit=$COMMIT" \
      "./${COMMAND:?set it to voucher-svc, order-svc, gateway-svc or seckillctl}"

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /seckill /seckill
USER 65532:65532
ENTRYPOINT ["/seckill"]
