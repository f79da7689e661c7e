package page

import (
	"context"
	"iter"

	"google.golang.org/grpc"
)

// Reply is one page of a list.
type Reply interface{ GetNextPageToken() string }

// Items yields every item of a list, and holds one page at a time. It moves token, which is the request's own, along.
// An error is the last thing that it yields.
func Items[Request, Item any, Page Reply](
	ctx context.Context, list func(context.Context, *Request, ...grpc.CallOption) (Page, error),
	request *Request, token *string, itemsOf func(Page) []Item,
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for more := true; more; more = *token != "" {
			page, err := list(ctx, request)
			if err != nil {
				var none Item
				yield(none, err)
				return
			}
			for _, item := range itemsOf(page) {
				if !yield(item, nil) {
					return
				}
			}
			*token = page.GetNextPageToken()
		}
	}
}
