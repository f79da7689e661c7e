version: v2
plugins:
  - local: protoc-gen-go
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: proto
    opt: paths=source_relative
  - local: protoc-gen-grpc-gateway
    out: gateway-svc/internal/generated
    strategy: all
    opt:
      - paths=source_relative
      - standalone=true # so that the API's own packages do not import grpc-gateway
      - grpc_api_configuration=gateway-svc/routes.yaml
  - local: [go, run, ./tools/openapi] # the options are those of protoc-gen-openapiv2
    out: gateway-svc/internal/generated
    strategy: all
    opt:
      - grpc_api_configuration=gateway-svc/routes.yaml
      - openapi_configuration=gateway-svc/openapi.yaml
      - allow_merge=true
      - json_names_for_fields=false
      - openapi_naming_strategy=simple
      - simple_operation_ids=true
      - disable_default_errors=true
