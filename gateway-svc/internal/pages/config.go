package pages

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const maxLinkBytes = 2048

// Config holds the flags.
type Config struct {
	Pages       []Page `placeholder:"PAGE" help:"The web pages to serve, separated by commas: console, till, drop."`
	CheckoutURL Link   `name:"checkout-url" placeholder:"URL" help:"Where the drop page sends a buyer to pay. {order_id} and {voucher_id} are filled in."`
	SignInURL   Link   `name:"sign-in-url" placeholder:"URL" help:"Where the drop page sends a buyer who has no token. {voucher_id} is filled in."`
}

func (c Config) check() error {
	if strings.Contains(string(c.SignInURL), "{order_id}") {
		return errors.New("--sign-in-url cannot have {order_id}: a buyer who is not signed in has no order")
	}
	return nil
}

// Page is a name in --pages. Drop brings the wallet too.
type Page string

// The pages.
const (
	Console Page = "console"
	Till    Page = "till"
	Drop    Page = "drop"
)

// UnmarshalText takes a name in either case.
func (p *Page) UnmarshalText(text []byte) error {
	*p = Page(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains([]Page{Console, Till, Drop}, *p) {
		return fmt.Errorf("%.40q is not one of console, till, drop", text)
	}
	return nil
}

// Link is the address of one of the shop's own pages.
type Link string

var placeholder = regexp.MustCompile(`\{(order_id|voucher_id)\}`)

// UnmarshalText refuses what a browser would not open as a page.
func (l *Link) UnmarshalText(text []byte) error {
	*l = Link(strings.TrimSpace(string(text)))
	filled := placeholder.ReplaceAllString(string(*l), "1")
	switch parsed, err := url.Parse(filled); {
	case *l == "":
		return nil
	case len(*l) > maxLinkBytes:
		return fmt.Errorf("it is longer than %d bytes", maxLinkBytes)
	case strings.ContainsAny(filled, "{}"):
		return fmt.Errorf("%q has a placeholder other than {order_id} and {voucher_id}", text)
	case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return fmt.Errorf("%q is not a whole address, such as https://shop.example/pay?order={order_id}", text)
	}
	return nil
}
