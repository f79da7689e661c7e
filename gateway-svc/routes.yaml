# The route of each public RPC. After a change, run `make generate`.
# They are not options in the .proto files, which must load with the well-known types alone.
type: google.api.Service
config_version: 3
http:
  rules:
    - {selector: seckill.voucher.v1.VoucherService.ListVouchers, get: /v1/vouchers}
    - {selector: seckill.voucher.v1.VoucherService.CreateVoucher, post: /v1/vouchers, body: voucher}
    - {selector: seckill.voucher.v1.VoucherService.GetVoucher, get: "/v1/vouchers/{voucher_id}"}
    - {selector: seckill.voucher.v1.VoucherService.UpdateVoucher, patch: "/v1/vouchers/{voucher.id}", body: voucher}
    - {selector: seckill.voucher.v1.VoucherService.WatchVoucher, get: "/v1/vouchers/{voucher_id}/watch"}
    - {selector: seckill.voucher.v1.VoucherService.AdjustStock, post: "/v1/vouchers/{voucher_id}/adjust", body: "*"}
    - {selector: seckill.voucher.v1.VoucherService.CreateKey, post: /v1/keys, body: "*"}
    - {selector: seckill.voucher.v1.VoucherService.ListKeys, get: /v1/keys}
    - {selector: seckill.voucher.v1.VoucherService.RevokeKey, post: "/v1/keys/{key_id}/revoke", body: "*"}

    - {selector: seckill.order.v1.OrderService.PlaceOrder, post: "/v1/vouchers/{voucher_id}/orders", body: "*"}
    - {selector: seckill.order.v1.OrderService.AuditVoucher, get: "/v1/vouchers/{voucher_id}/audit"}
    - {selector: seckill.order.v1.OrderService.GetSaleStats, get: "/v1/vouchers/{voucher_id}/stats"}
    - {selector: seckill.order.v1.OrderService.CancelSale, post: "/v1/vouchers/{voucher_id}/cancel", body: "*"}
    - {selector: seckill.order.v1.OrderService.RevokeOrders, post: "/v1/vouchers/{voucher_id}/revoke", body: "*"}
    - selector: seckill.order.v1.OrderService.ListOrders
      get: /v1/orders
      additional_bindings: [{get: "/v1/users/{user_id}/orders"}]
    - selector: seckill.order.v1.OrderService.GetOrder
      get: /v1/orders/{order_id}
      additional_bindings: [{post: /v1/lookup, body: "*"}] # a code in a URL would reach proxies' logs
    - {selector: seckill.order.v1.OrderService.WatchOrders, get: /v1/orders/watch}
    - {selector: seckill.order.v1.OrderService.GetCaller, get: /v1/caller}
    - selector: seckill.order.v1.OrderService.ExtendOrder
      post: /v1/orders/{order_id}/extend
      body: "*"
      additional_bindings: [{post: "/v1/vouchers/{voucher_id}/extend", body: "*"}]
    - {selector: seckill.order.v1.OrderService.PayOrder, post: "/v1/orders/{order_id}/pay", body: "*"}
    - {selector: seckill.order.v1.OrderService.CancelOrder, post: "/v1/orders/{order_id}/cancel", body: "*"}
    - selector: seckill.order.v1.OrderService.RedeemOrder
      post: /v1/orders/{order_id}/redeem
      body: "*"
      additional_bindings: [{post: /v1/redeem, body: "*"}]
    - {selector: seckill.order.v1.OrderService.UndoRedeem, post: "/v1/orders/{order_id}/undo-redeem", body: "*"}
    - {selector: seckill.order.v1.OrderService.RefundOrder, post: "/v1/orders/{order_id}/refund", body: "*"}
    - {selector: seckill.order.v1.OrderService.RequestRefund, post: "/v1/orders/{order_id}/request-refund", body: "*"}
    - {selector: seckill.order.v1.OrderService.ResolveRefund, post: "/v1/orders/{order_id}/resolve-refund", body: "*"}

    - {selector: seckill.order.v1.OrderService.ListRefunds, get: /v1/refunds}
    - {selector: seckill.order.v1.OrderService.ConfirmRefund, post: "/v1/refunds/{refund_id}/confirm", body: "*"}
    - {selector: seckill.order.v1.OrderService.ListUnmatchedPayments, get: /v1/payments/unmatched}
    - {selector: seckill.order.v1.OrderService.RefusePayment, post: /v1/payments/refuse, body: "*"}
    - {selector: seckill.order.v1.OrderService.GetStatement, get: /v1/statement}
    - {selector: seckill.order.v1.OrderService.EraseUser, post: /v1/users/erase, body: "*"} # a URL would reach proxies' logs

    - {selector: seckill.order.v1.OrderService.JoinWaitlist, post: "/v1/vouchers/{voucher_id}/waitlist", body: "*"}
    - {selector: seckill.order.v1.OrderService.LeaveWaitlist, post: "/v1/vouchers/{voucher_id}/waitlist/leave", body: "*"}
    - {selector: seckill.order.v1.OrderService.GetWaitlistEntry, get: "/v1/vouchers/{voucher_id}/waitlist/entry"}
    - {selector: seckill.order.v1.OrderService.ListWaitlistEntries, get: "/v1/vouchers/{voucher_id}/waitlist"}
    - {selector: seckill.order.v1.OrderService.GetDraw, get: "/v1/vouchers/{voucher_id}/draw"}
    - {selector: seckill.order.v1.OrderService.HoldDraw, post: "/v1/vouchers/{voucher_id}/draw/hold", body: "*"}

    - {selector: seckill.order.v1.OrderService.ListOrderEvents, get: /v1/events}
    - {selector: seckill.order.v1.OrderService.WatchOrderEvents, get: /v1/events/watch}
    - {selector: seckill.order.v1.OrderService.ListWebhooks, get: /v1/webhooks}
    - {selector: seckill.order.v1.OrderService.ReplayWebhook, post: "/v1/webhooks/{webhook_id}/replay", body: "*"}
