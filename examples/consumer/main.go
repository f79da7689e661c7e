// Command consumer follows the event feed, and goes on where it stopped when it is run again.
//
//	SECKILL_KEY=... go run ./examples/consumer -addr localhost:50061 -cursor-file cursor.txt
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seckill/seckill/pkg/client"
	orderv1 "github.com/seckill/seckill/proto/seckill/order/v1"
)

func main() {
	addr := flag.String("addr", "localhost:50061", "order-svc's address")
	cursorFile := flag.String("cursor-file", "cursor.txt", "where the cursor is kept")
	flag.Parse()

	conn, err := client.Dial(client.Config{Addrs: []string{*addr}, Credential: os.Getenv("SECKILL_KEY")})
	if err != nil {
		log.Fatal(err)
	}
	for {
		err := follow(context.Background(), orderv1.NewOrderServiceClient(conn), *cursorFile)
		if code := status.Code(err); code != codes.Unavailable && code != codes.ResourceExhausted {
			log.Fatal(err) // such as CURSOR_EXPIRED, which needs a person
		}
		log.Print(err)
		time.Sleep(time.Second)
	}
}

// follow stores the cursor after the work. A crash between the two repeats some events, and loses none.
// If the work is in a database, store the cursor in the same transaction: then none is repeated either.
func follow(ctx context.Context, orders orderv1.OrderServiceClient, cursorFile string) error {
	cursor, err := os.ReadFile(cursorFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	stream, err := orders.WatchOrderEvents(ctx, &orderv1.WatchOrderEventsRequest{
		Cursor: string(cursor), PageSize: 1000,
	})
	if err != nil {
		return err
	}
	for {
		page, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, event := range page.GetEvents() {
			// Your work goes here: email the buyer, or tell the warehouse.
			fmt.Printf("%s %s %q\n", event.GetId(), event.GetType(), event.GetOrder().GetUserId())
		}
		if err := replaceFile(cursorFile, page.GetNextCursor()); err != nil {
			return err
		}
	}
}

// replaceFile never leaves half a cursor.
func replaceFile(path, text string) error {
	if err := os.WriteFile(path+".new", []byte(text+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
