# Prometheus alert rules. docs/guides/operations.md says what to do about each.
groups:
  - name: seckill
    rules:
      - alert: SeckillServiceAbsent
        expr: >-
          absent(seckill_calls_in_flight{method="PlaceOrder"}) or absent(seckill_calls_in_flight{method="DecrementStock"})
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "No replica that serves {{ $labels.method }} is being scraped." }
      - alert: SeckillCallsFailing
        expr: >-
          sum by (method) (rate(seckill_calls_total{code=~"Unavailable|Internal"}[2m]))
          / sum by (method) (rate(seckill_calls_total[2m])) > 0.01
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Over 1% of {{ $labels.method }} calls end UNAVAILABLE or INTERNAL." }
      - alert: SeckillGatewayFailing
        expr: >-
          sum by (route) (rate(seckill_http_requests_total{reason=~"UNAVAILABLE|INTERNAL|OVERLOADED"}[2m]))
          / sum by (route) (rate(seckill_http_requests_total[2m])) > 0.01
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Over 1% of HTTP requests for {{ $labels.route }} fail or are shed." }
      - alert: SeckillReconcilerStalled
        expr: >-
          time() - max by (task) (seckill_reconciler_last_success_timestamp_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "No replica has finished a {{ $labels.task }} pass for a minute." }
      - alert: SeckillUnitsNotReturning
        expr: >-
          max(seckill_units_owed) > 0 and sum(rate(seckill_units_restored_total[2m])) == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Dead orders hold units, and none is going back on sale." }
      - alert: SeckillClocksApart
        expr: >-
          max(abs(seckill_clock_skew_seconds)) > 2
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "The two databases' clocks disagree, so offers and expiry have stopped." }
      - alert: SeckillFeedBehind
        expr: >-
          max(seckill_feed_lag_seconds) > 30
        for: 1m
        labels: { severity: warning }
        annotations: { summary: "Changes of orders are not reaching the event feed." }
      - alert: SeckillWebhookBehind
        expr: >-
          max by (webhook) (seckill_webhook_lag_seconds) > 300
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "Webhook {{ $labels.webhook }} is over five minutes behind." }
      - alert: SeckillWebhookLosingEvents
        expr: >-
          max by (webhook) (seckill_webhook_given_up) > 0 or max by (webhook) (delta(seckill_webhook_missed[1h])) > 0
        labels: { severity: warning }
        annotations: { summary: "Webhook {{ $labels.webhook }} has events that it will not get by itself." }
      - alert: SeckillDrawWaiting
        expr: >-
          max(seckill_draw_overdue_seconds) > 60
        labels: { severity: critical }
        annotations: { summary: "A draw is waiting for its drand round, and sells nothing meanwhile." }
      - alert: SeckillRefundsOverdue
        expr: >-
          max(seckill_refund_due_seconds) > 24 * 3600
        labels: { severity: warning }
        annotations: { summary: "A refund has been due for over a day." }
      - alert: SeckillPaymentsUnmatched
        expr: >-
          max(seckill_payments_unmatched) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A payment has matched no order, and waits for a person." }
      - alert: SeckillOverloaded
        expr: >-
          sum by (method) (rate(seckill_calls_total{reason="OVERLOADED"}[2m])) > 0
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.method }} calls are being shed." }
      - alert: SeckillPurchasesSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (rate(seckill_call_duration_seconds_bucket{method="PlaceOrder"}[2m]))) > 1
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "The slowest 1% of purchases take over a second." }
      - alert: SeckillPoolExhausted
        expr: >-
          sum by (db_name) (rate(go_sql_wait_duration_seconds_total{db_name=~"order-svc|voucher-svc"}[2m])) > 1
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "Calls in {{ $labels.db_name }} are queueing for MySQL connections." }
      - alert: SeckillLocksLost
        expr: >-
          sum(rate(seckill_lock_losses_total[2m])) > 0
        for: 3m
        labels: { severity: warning }
        annotations: { summary: "Users' locks keep running out before their purchases end." }
