# What the OpenAPI document says beyond the .proto files and routes.yaml.
openapiOptions:
  file:
    - file: seckill/order/v1/service.proto
      option: &whole
        info:
          title: Seckill
          version: v1
          description: >-
            64-bit numbers are strings. Unknown fields and parameters are refused.
            The header Idempotency-Key can stand for the request_id of any call but ResolveRefund and UndoRedeem.
        securityDefinitions:
          security:
            bearer: {type: TYPE_API_KEY, in: IN_HEADER, name: Authorization, description: "A key, or a buyer's token."}
        security:
          - securityRequirement: {bearer: {}}
        responses:
          default:
            description: A refusal or a failure.
            schema: {jsonSchema: {ref: .seckill.gateway.v1.ErrorResponse}}
    - file: seckill/voucher/v1/service.proto
      option: *whole
  method:
    - method: seckill.voucher.v1.VoucherService.WatchVoucher
      option:
        produces: [text/event-stream]
        responses:
          "200":
            description: Server-sent events, each with this as its data.
            schema: {jsonSchema: {ref: .seckill.voucher.v1.WatchVoucherResponse}}
    - method: seckill.order.v1.OrderService.WatchOrderEvents
      option:
        produces: [text/event-stream]
        responses:
          "200":
            description: Server-sent events, each with this as its data and its next_cursor as its id.
            schema: {jsonSchema: {ref: .seckill.order.v1.WatchOrderEventsResponse}}
