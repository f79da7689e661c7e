package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type undoCommand struct{}

func (undoCommand) Help() string { return "It needs --key:\n\n\tshop order undo-redeem --key K" }

// The help is kong's own, so that a release of kong that lays it out anew fails here.
func TestEveryFlagOfAKongProgramReachesThePage(t *testing.T) {
	t.Setenv("COLUMNS", "10000")
	type connection struct {
		Key string `env:"SHOP_KEY" help:"A key."`
	}
	var commands struct {
		Order struct {
			Connection connection `embed:""`
			Get        struct {
				ID   int    `arg:"" help:"The order."`
				Wait string `default:"1s" group:"Patience" help:"Either a|b, unless --now."`
			} `cmd:"" help:"Print one."`
			UndoRedeem undoCommand `cmd:"" help:"Undo."`
		} `cmd:"" help:"Orders."`
		Up struct{} `cmd:"" help:"Run."`
	}
	for _, compact := range []bool{false, true} {
		shop, err := readProgram("shop", func(words ...string) (string, error) {
			var text strings.Builder
			parser := kong.Must(&commands, kong.Name("shop"), kong.Writers(&text, &text), kong.Exit(func(int) {}),
				kong.HelpOptions{Compact: compact})
			_, _ = parser.Parse(append(words, "--help")) // it goes on after the help, since Exit returns
			return text.String(), nil
		})
		require.NoError(t, err)
		text := commandPage(shop).String()
		assert.Contains(t, text, "| [order undo-redeem](#order-undo-redeem) | Undo. |")
		assert.Contains(t, text, "| `<id>` | The order. |")
		assert.Contains(t, text, "| Patience | Meaning |\n|---|---|\n| `--wait=\"1s\"` | Either a\\|b, unless `--now`. |")
		assert.Contains(t, text, "It needs `--key`:\n\n    shop order undo-redeem --key K")
		assert.Equal(t, 1, strings.Count(text, "| `--key=STRING` | A key. Or set `SHOP_KEY`. |"))
		assert.Equal(t, 2, strings.Count(text, "It takes the [connection flags]"))
	}
}
