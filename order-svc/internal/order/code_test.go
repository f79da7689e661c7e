package order_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/order-svc/internal/order"
)

func TestWhateverSurroundsACodesGroupsIsIgnored(t *testing.T) {
	for _, mark := range []string{
		"_", ".", ",", "/", "+", "*", "'", "\"", "\t", "\r\n", " - ", // slips, quotes and line ends
		"——", "。", "、", "，", "·", "＿", "……", "一", // Chinese input methods
		"ー", "ｰ", "・", "〜", "ㅡ", "ـ", // Japanese, Korean and Arabic ones
		"ß", ")", "\x02", "\x1d", // a scanner set to another layout, and its framing
		"−", "\u00ad", "\u200b", "\u200f", "✅\ufe0f", "™", // pasted from a message
	} {
		code, err := order.ParseRedeemCode(mark + "7KQM" + mark + "2xhd" + mark + "9RTW" + mark)
		assert.NoError(t, err, "%q", mark)
		assert.Equal(t, "7KQM-2XHD-9RTW", code, "%q", mark)
	}
}

func TestARefusedCodeIsToldWhy(t *testing.T) {
	for typed, want := range map[string]string{
		"7KQM_2XHD_9RT":   "not 11",
		"7KQM_2XHD_9RTWW": "not 13",
		"7КQM-2XHD-9RTW":  "12 Latin letters", // a Cyrillic К
		"7KQM-2XHD-9RTu":  "never has a U",
	} {
		_, err := order.ParseRedeemCode(typed)
		assert.ErrorContains(t, err, want, typed)
	}
}
