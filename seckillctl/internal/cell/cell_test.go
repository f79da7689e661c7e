package cell_test

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seckill/seckill/seckillctl/internal/cell"
	"github.com/seckill/seckill/seckillctl/internal/sheet"
)

func typed(text string) cell.Cell { return cell.Cell{Text: text} }

func TestAmounts(t *testing.T) {
	for written, want := range map[string]int64{
		"EUR 19.99": 1999, "EUR 19,99": 1999, "EUR 19,9": 1990, "EUR 20": 2000, "EUR 1.250,50": 125050, "EUR 1\u202f250,50 €": 125050,
		"USD $1,250.50": 125050, "CAD $5": 500, "CHF CHF 1'250.50": 125050, "INR 1,25,000": 12500000, "CNY ￥１９.９": 1990, "PLN 5 zł": 500,
		"JPY 1,200": 1200, "JPY 1.200": 1200, "JPY 1200.00": 1200, "KWD 0.750": 750, "KWD 1.25": 1250, "IQD 1": 1000,
		" 0": 0, " 500 minor units": 500,
	} {
		code, text, _ := strings.Cut(written, " ")
		got, err := cell.Money(typed(text), cell.Notation{Currency: code})
		require.NoError(t, err, written)
		assert.Equal(t, want, got, written)
	}
	for written, want := range map[string]string{
		"KWD 1.234": "1.234 with --decimal point, and 1234 with --decimal comma", "EUR 1,234": "ambiguous",
		"JPY 19.99": "not a whole number", "EUR 0.999": "more than 2 decimals", "EUR -5": "negative", "EUR 1,2,3": "not a number",
		"EUR $5": "not in this voucher's currency", "EUR free": "not an amount", "EUR 92233720368547758.08": "too large",
		" 20": "has no currency", "EUO 20": "no currency that seckillctl knows", "EUR 1.2E+17": "rounded",
	} {
		code, text, _ := strings.Cut(written, " ")
		_, err := cell.Money(typed(text), cell.Notation{Currency: code})
		assert.ErrorContains(t, err, want, written)
	}
	for mark, want := range map[cell.DecimalMark]int64{"point": 1234, "comma": 1234000} {
		got, err := cell.Money(typed("1.234"), cell.Notation{Currency: "KWD", Decimal: mark})
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestAWholeNumberMustFit(t *testing.T) {
	_, err := cell.Whole[int32](typed("4294967297"), cell.Notation{})
	assert.ErrorContains(t, err, "too large")
	_, err = cell.Whole[int64](cell.Cell{Number: "1234567890123450000"}, cell.Notation{})
	assert.ErrorContains(t, err, "rounded")
}

func TestTimes(t *testing.T) {
	var berlin cell.Zone
	require.NoError(t, berlin.UnmarshalText([]byte("Europe/Berlin")))
	n := cell.Notation{Zone: berlin.Location}
	for _, text := range []string{
		"2030-11-25 20:00", "2030/11/25 20:00:00", "2030年11月25日 20:00", "25.11.2030 20:00", "25/11/2030 20:00", "11/25/2030 8:00 pm",
		"Mon, 25 Nov 2030 19:00:00 GMT", "November 25, 2030 at 8:00\u202fPM", "2030-11-25t19:00:00z",
		"2030-11-26 03:00 +08:00", "2030-11-25 21:00 UTC+02",
	} {
		got, err := cell.End(typed(text), n)
		require.NoError(t, err, text)
		assert.Equal(t, "2030-11-25T20:00:00+01:00", cell.FormatTime(got, n), text)
	}
	for text, want := range map[string]string{
		"03/04/2027 10:00": "3 April with --dates dmy, and 4 March with --dates mdy", "25/11/30 10:00": "year has two digits",
		"2027-03-28 02:30": "the clocks skip it",
		"2027-10-31 02:30": "02:30:00+02:00 for the first or 2027-10-31T02:30:00+01:00 for the second",
		"2027-11-11":       "2027-11-11 24:00 for its end", "2027-02-30 10:00": "not a time",
		"2027-11-11 10:00 EST": "not a time", "2027-11-11 8pm": "not a time",
		"47798.83": "count of days",
	} {
		_, err := cell.End(typed(text), n)
		assert.ErrorContains(t, err, want, text)
	}
	for order, want := range map[cell.DateOrder]string{"dmy": "2027-04-03T00:00:00+02:00", "mdy": "2027-03-04T00:00:00+01:00"} {
		got, err := cell.Begin(typed("03/04/27"), cell.Notation{Zone: n.Zone, Dates: order})
		require.NoError(t, err)
		assert.Equal(t, want, cell.FormatTime(got, n))
	}
	_, err := cell.End(typed("2030-11-25 20:00"), cell.Notation{})
	assert.ErrorContains(t, err, "--zone")
}

func TestDurations(t *testing.T) {
	for _, c := range []cell.Cell{
		typed("1h30m"), typed("90 Minutes"), typed("1:30:00"), {Text: "1:30:00 AM", Number: "0.0625", Shows: cell.Hours | cell.Seconds},
	} {
		got, err := cell.Duration(c, cell.Notation{})
		require.NoError(t, err, c)
		assert.Equal(t, 90*time.Minute, got.AsDuration(), c)
	}
	for _, text := range []string{"15", "15:00", "0s"} {
		_, err := cell.Duration(typed(text), cell.Notation{})
		assert.ErrorContains(t, err, "with its unit", text)
	}
}

func TestTextThatASpreadsheetSpoiled(t *testing.T) {
	for text, want := range map[string]string{"1,23457E+17": "rounded", "#REF!": "formula"} {
		_, err := cell.Text(typed(text), cell.Notation{})
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := cell.Notation{Currency: rapid.SampledFrom([]string{"", "EUO", "EUR", "JPY", "KWD", "CLF"}).Draw(t, "currency")}
		amount, writing := rapid.Int64Min(0).Draw(t, "amount"), n
		writing.Decimal = rapid.SampledFrom([]cell.DecimalMark{"point", "comma"}).Draw(t, "mark")
		gotAmount, err := cell.Money(typed(cell.FormatMoney(amount, writing)), n)
		require.NoError(t, err)
		require.Equal(t, amount, gotAmount)

		text := rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune("\\'\",;=-n \n\r\u00a0\u202e")), rapid.Rune())).Draw(t, "text")
		var file strings.Builder
		w := sheet.Format{Separator: ','}.NewWriter(&file, "heading")
		require.NoError(t, w.Row(w.Text(cell.Escape(text)), "last"))
		require.NoError(t, w.Flush())
		row, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file.String(), "heading\n"))).Read()
		require.NoError(t, err)
		gotText, err := cell.Text(typed(row[0]), n)
		require.NoError(t, err)
		require.Equal(t, text, gotText)
	})
}
