// The API's messages as the gateway writes them, with the fields that the pages read. The .proto files describe them.

/** A 64-bit number. As a Number it would be rounded. */
type Int64 = string;
/** RFC 3339. */
type Timestamp = string;
/** Seconds, as in "900s". */
type Duration = string;

type VoucherState = `VOUCHER_STATE_${'NOT_STARTED' | 'ON_SALE' | 'SOLD_OUT' | 'PAUSED' | 'ENDED' | 'CANCELLED'}`;
type OrderStatus = `ORDER_STATUS_${'UNPAID' | 'PAID' | 'REDEEMED' | 'CANCELLED' | 'REFUNDING' | 'REFUNDED'}`;

interface Voucher {
  id: Int64;
  shop_id: Int64;
  title: string;
  subtitle: string;
  rules: string;
  pay_value: Int64;
  actual_value: Int64;
  currency: string;
  external_ref: string;
  total_stock: Int64;
  remaining_stock: Int64;
  begin_time: Timestamp;
  end_time: Timestamp;
  per_user_limit: number;
  payment_window: Duration;
  paused: boolean;
  hidden: boolean;
  state: VoucherState;
  payment_not_needed: boolean;
  redeem_begin_time?: Timestamp;
  redeem_end_time?: Timestamp;
  max_quantity: number;
  admission: `ADMISSION_${'UNSPECIFIED' | 'FIRST_COME' | 'WAITLIST' | 'DRAW'}`;
  offer_window?: Duration;
  draw_source: string;
  waitlist_limit: number;
  waiting_count: Int64;
  reserved_stock: Int64;
}

interface Order {
  id: Int64;
  user_id: string;
  voucher_id: Int64;
  status: OrderStatus;
  pay_type: string;
  pay_value: Int64;
  currency: string;
  request_id: string;
  pay_deadline: Timestamp;
  payment_ref: string;
  redeem_code: string;
  cancel_reason: `CANCEL_REASON_${'UNSPECIFIED' | 'BUYER' | 'SHOP' | 'EXPIRED' | 'SALE_CANCELLED' | 'REVOKED'}`;
  create_time: Timestamp;
  pay_time?: Timestamp;
  use_time?: Timestamp;
  cancel_time?: Timestamp;
  refund_time?: Timestamp;
  update_time: Timestamp;
  refund_request_id: string;
  refund_reason: string;
  version: number;
  terms?: { title: string; shop_id: Int64; actual_value: Int64; rules: string };
  payment_not_needed: boolean;
  replaces_order_id: Int64;
  replacement_order_id: Int64;
  redeem_request_id: string;
  quantity: number;
  offer?: { ticket: Int64; drawn: boolean };
}

interface OrderReply {
  order: Order;
  redeem_begin_time?: Timestamp;
  redeem_end_time?: Timestamp;
  repeated?: boolean;
}

interface OrderPage {
  orders: Order[];
  next_page_token: string;
}

interface OrderEvent {
  type: string;
  time: Timestamp;
  actor: string;
  order: Order;
  refused_payment?: { payment_ref: string; reason: string };
}

interface WaitlistEntry {
  user_id: string;
  ticket: Int64;
  state: `WAITLIST_STATE_${'WAITING' | 'OFFERED' | 'LEFT' | 'AT_LIMIT' | 'REVOKED' | 'CLOSED'}`;
  ahead: Int64;
  order_id: Int64;
  quantity: number;
  join_time: Timestamp;
  rank: Int64;
}

interface Draw {
  voucher_id: Int64;
  commitment: string;
  entrants: Int64;
  seed: string;
  public_value: string;
  source: string;
  close_time: Timestamp;
  hold_time?: Timestamp;
}

interface StatusTotal {
  status: OrderStatus;
  orders: Int64;
  units: Int64;
  pay_value: Int64;
}

interface SaleStats {
  statuses: StatusTotal[];
  interval?: Duration;
  timeline: { begin_time: Timestamp; orders: Int64 }[];
  refusals: Record<string, Int64>;
  complete: boolean;
  offers: Int64;
}

interface Audit {
  consistent: boolean;
  total_stock: Int64;
  remaining_stock: Int64;
  live_units: Int64;
  consumed_units: Int64;
  restored_units: Int64;
  pending_orders: Int64;
  pending_restores: Int64;
  discrepancy_count: Int64;
  discrepancies: { kind: string; detail: string; order_id: Int64 }[];
  adjustments: { delta: Int64; create_time: Timestamp }[];
}

interface Webhook {
  id: string;
  origin: string;
  state: string;
  waiting: Int64;
  lag?: Duration;
  set_aside: Int64;
  given_up: Int64;
  missed: Int64;
  last_failure: string;
  last_failure_time?: Timestamp;
  next_attempt_time?: Timestamp;
}

/** What an element may hold. A string is always text. */
type Child = Node | string | false | null | undefined;
