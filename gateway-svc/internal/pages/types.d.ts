// The types that the pages share, beside the API's messages in api.d.ts, which `make generate` writes.

/** A 64-bit number. As a Number it would be rounded. */
type Int64 = string;
/** RFC 3339. */
type Timestamp = string;
/** Seconds, as in "900s". */
type Duration = string;

/** The reply of any call about one order. */
type OrderReply = GetOrderResponse & Partial<RedeemOrderResponse>;
type OrderPage = ListOrdersResponse;

/** What an element may hold. A string is always text. */
type Child = Node | string | false | null | undefined;
