package cell_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/seckillctl/internal/cell"
)

func TestNoPartOfATimeIsIgnored(t *testing.T) {
	n := cell.Notation{Zone: time.UTC}
	for text, want := range map[string]string{
		"2030/11/25 下午 08:00:00":   `has "下午"`,
		"2030. 11. 25. 오후 8:00":    `has "오후"`,
		"25.11.2030 μ.μ. 8:00":     `has "μ"`,
		"2030-11-25 PM 8:00":       "not a time",
		"25 Nov 2030 ET 20:00":     `has "ET"`,
		"25 Nov 2030 UTC 20:00":    "not a time",
		"ab 25.11.2030":            `has "ab"`,
		"2030-11-25 ? 20:00":       "not a time",
		"<2030-11-25":              "not a time",
		"25日11月2030年 20:00":        "not a time",
		"Tue, 25 Nov 2030 20:00":   "25 November 2030 is a Monday",
		"Monthly 2030-11-25 20:00": `has "Monthly"`,
		"2030-11-25 20:00-22:00":   "may be a span of time",
		"2030-11-25 20:00-02:00":   "may be a span of time",
		"2030-11-25 20:00 -22:00":  "not a time",
	} {
		_, err := cell.Begin(typed(text), n)
		assert.ErrorContains(t, err, want, text)
	}
	for _, text := range []string{
		"Monday, November 25th, 2030, 8:00 PM", "25-Nov-30 20:00", "25. November 2030, 20:00", "2030. 11. 25. 20:00", "2030년 11월 25일 20:00",
		"\u200e25/\u200e11/\u200e2030 \u200f20:00", "２０３０／１１／２５　２０：００", "20301125 20:00", "2030-11-25 15:00:00-05:00",
		"2030-11-25 15:00 -05:00", "2030-11-25T10:00-10:00",
		"2030-11-25 8:00:00 p.m.", "25NOV2030 20:00",
	} {
		got, err := cell.Begin(typed(text), n)
		if assert.NoError(t, err, text) {
			assert.Equal(t, "2030-11-25T20:00:00Z", cell.FormatTime(got, n), text)
		}
	}
}

func TestAStrangeWordAnywhereIsRefused(t *testing.T) {
	n := cell.Notation{Zone: time.UTC, Currency: "EUR"}
	readers := map[string]func(cell.Cell) error{
		"Mon 25 Nov 2030 8:00 PM": func(c cell.Cell) error { _, err := cell.Begin(c, n); return err },
		"2030-11-25T20:00+01:00":  func(c cell.Cell) error { _, err := cell.Begin(c, n); return err },
		"25.11.2030":              func(c cell.Cell) error { _, err := cell.Begin(c, n); return err },
		"EUR 1,250.50":            func(c cell.Cell) error { _, err := cell.Money(c, n); return err },
		"1,500":                   func(c cell.Cell) error { _, err := cell.Whole[int64](c, n); return err },
		"1 hour 30 minutes":       func(c cell.Cell) error { _, err := cell.Duration(c, n); return err },
	}
	for text, read := range readers {
		require.NoError(t, read(typed(text)), text)
		for _, word := range []string{"晚", "ж", "q", " q ", "%", "?", "²", "½"} {
			for at := range len(text) + 1 {
				assert.Error(t, read(typed(text[:at]+word+text[at:])), text[:at]+word+text[at:])
			}
		}
	}
	_, err := cell.Duration(typed("1 30m"), n)
	assert.ErrorContains(t, err, "with its unit")
}

func TestEachCurrencysOwnSign(t *testing.T) {
	for text, code := range map[string]string{
		"199 Kč": "CZK", "199 kr": "SEK", "199 kr.": "DKK", "kr. 199": "DKK", "199 ₴": "UAH", "S/ 199": "PEN",
		"R$ 199": "BRL", "199 ₪": "ILS",
		"199 د.إ.\u200f": "AED", "199 lei": "RON", "199 Ft": "HUF", "Rp199": "IDR", "RM199": "MYR", "199 ₸": "KZT",
		"$199": "XCD", "199 $ CA": "CAD",
		"199元": "CNY", "US$199": "USD", "$199 USD": "USD", "Cg. 199": "XCG", "R 199": "ZAR", "199 eur": "EUR",
	} {
		got, err := cell.Money(typed(text), cell.Notation{Currency: code})
		if assert.NoError(t, err, text) {
			assert.EqualValues(t, 19900, got, text)
		}
	}
	for text, code := range map[string]string{
		"199 Kč": "PLN", "US$199": "CAD", "$199 CAD": "USD", "$.50": "USD", ".50": "EUR", "5k": "MMK",
	} {
		_, err := cell.Money(typed(text), cell.Notation{Currency: code})
		assert.Error(t, err, text)
	}
}

func TestAFormulaOrItsErrorIsNoText(t *testing.T) {
	for _, text := range []string{
		"#SPILL!", "#CALC!", "#ÜBERLAUF!", "#¿NOMBRE?", "#ЗНАЧ!", "#N/D", "Err:502", "#####", `=B2&" lunch"`, `="007"`,
	} {
		_, err := cell.Text(typed(text), cell.Notation{})
		assert.ErrorContains(t, err, "formula", text)
	}
	for _, text := range []string{"#1", "#1 DEAL!", "#BLACKFRIDAY", "#Lunch!", "=== Sale ==="} {
		got, err := cell.Text(typed(text), cell.Notation{})
		assert.NoError(t, err)
		assert.Equal(t, text, got)
	}
}
