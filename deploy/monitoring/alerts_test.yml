# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy sale, in which most buyers are refused, raises nothing
    interval: 1m
    input_series:
      - { series: 'seckill_calls_in_flight{method="PlaceOrder"}', values: 900x10 }
      - { series: 'seckill_calls_in_flight{method="DecrementStock"}', values: 2x10 }
      - { series: 'seckill_calls_total{method="PlaceOrder",code="FailedPrecondition",reason="SOLD_OUT"}', values: 0+9000x10 }
      - { series: 'seckill_calls_total{method="PlaceOrder",code="Unavailable",reason="UNAVAILABLE"}', values: 0+9x10 }
      - { series: 'seckill_call_duration_seconds_bucket{method="PlaceOrder",le="0.25"}', values: 0+9000x10 }
      - { series: 'seckill_call_duration_seconds_bucket{method="PlaceOrder",le="+Inf"}', values: 0+9009x10 }
      - { series: 'seckill_reconciler_last_success_timestamp_seconds{task="settle",pod="leader"}', values: 0+60x10 }
      - { series: 'seckill_reconciler_last_success_timestamp_seconds{task="settle",pod="standby"}', values: 0x10 }
      - { series: seckill_units_owed, values: 3x10 }
      - { series: seckill_units_restored_total, values: 0+50x10 }
      - { series: 'go_sql_wait_duration_seconds_total{db_name="order-svc"}', values: 0+1x10 }
      - { series: seckill_lock_losses_total, values: 0 0 0 0 0 0 0 0 0 4 4 }
      - { series: 'seckill_http_requests_total{route="PlaceOrder",reason="SOLD_OUT"}', values: 0+9000x10 }
      - { series: 'seckill_http_requests_total{route="PlaceOrder",reason="UNAVAILABLE"}', values: 0+9x10 }
      - { series: seckill_clock_skew_seconds, values: -1.5x10 }
      - { series: seckill_feed_lag_seconds, values: 0.4x10 }
      - { series: seckill_draw_overdue_seconds, values: 2x10 }
      - { series: seckill_refund_due_seconds, values: 3600x10 }
      - { series: seckill_payments_unmatched, values: 0 0 0 0 0 0 0 0 1 1 1 }
      - { series: 'seckill_webhook_lag_seconds{webhook="a"}', values: 40x10 }
      - { series: 'seckill_webhook_given_up{webhook="a"}', values: 0x10 }
      - { series: 'seckill_webhook_missed{webhook="a"}', values: 7x10 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 10m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'seckill_calls_in_flight{method="PlaceOrder"}', values: 8192x10 }
      - { series: 'seckill_calls_total{method="PlaceOrder",code="ResourceExhausted",reason="OVERLOADED"}', values: 0+900x10 }
      - { series: 'seckill_calls_total{method="PlaceOrder",code="Unavailable",reason="UNAVAILABLE"}', values: 0+100x10 }
      - { series: 'seckill_call_duration_seconds_bucket{method="PlaceOrder",le="1"}', values: 0+900x10 }
      - { series: 'seckill_call_duration_seconds_bucket{method="PlaceOrder",le="5"}', values: 0+1000x10 }
      - { series: 'seckill_call_duration_seconds_bucket{method="PlaceOrder",le="+Inf"}', values: 0+1000x10 }
      - { series: 'seckill_reconciler_last_success_timestamp_seconds{task="settle"}', values: 0x10 }
      - { series: seckill_units_owed, values: 3x10 }
      - { series: seckill_units_restored_total, values: 50x10 }
      - { series: 'go_sql_wait_duration_seconds_total{db_name="order-svc"}', values: 0+600x10 }
      - { series: seckill_lock_losses_total, values: 0+4x10 }
      - { series: 'seckill_http_requests_total{route="PlaceOrder",reason="UNAVAILABLE"}', values: 0+9x10 }
      - { series: seckill_clock_skew_seconds, values: -3600x10 }
      - { series: seckill_feed_lag_seconds, values: 0+60x10 }
      - { series: seckill_draw_overdue_seconds, values: 0+60x10 }
      - { series: seckill_refund_due_seconds, values: 86100+60x10 }
      - { series: seckill_payments_unmatched, values: 1x10 }
      - { series: 'seckill_webhook_lag_seconds{webhook="a"}', values: 0+60x10 }
      - { series: 'seckill_webhook_given_up{webhook="a"}', values: 2x10 }
      - { series: 'seckill_webhook_missed{webhook="b"}', values: 0+5x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="SeckillServiceAbsent"}', value: 1 }
          - { labels: '{alertname="SeckillCallsFailing"}', value: 1 }
          - { labels: '{alertname="SeckillGatewayFailing"}', value: 1 }
          - { labels: '{alertname="SeckillReconcilerStalled"}', value: 1 }
          - { labels: '{alertname="SeckillUnitsNotReturning"}', value: 1 }
          - { labels: '{alertname="SeckillClocksApart"}', value: 1 }
          - { labels: '{alertname="SeckillFeedBehind"}', value: 1 }
          - { labels: '{alertname="SeckillWebhookBehind"}', value: 1 }
          - { labels: '{alertname="SeckillWebhookLosingEvents"}', value: 2 }
          - { labels: '{alertname="SeckillDrawWaiting"}', value: 1 }
          - { labels: '{alertname="SeckillRefundsOverdue"}', value: 1 }
          - { labels: '{alertname="SeckillPaymentsUnmatched"}', value: 1 }
          - { labels: '{alertname="SeckillOverloaded"}', value: 1 }
          - { labels: '{alertname="SeckillPurchasesSlow"}', value: 1 }
          - { labels: '{alertname="SeckillPoolExhausted"}', value: 1 }
          - { labels: '{alertname="SeckillLocksLost"}', value: 1 }
