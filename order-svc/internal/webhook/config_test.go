package webhook

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func secretOf(bytes int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", bytes)))
}

func TestABadSettingIsNamedAndNotQuoted(t *testing.T) {
	const url = "https://shop.test/hidden"
	good := secretOf(32)
	for want, c := range map[string][2]string{
		"--webhook-urls[0] must begin with https://": {"shop.test/hidden", good},
		"--webhook-urls[1] must begin with https://": {url + ",ftp://shop.test/hidden", good + "," + good},
		"has no host":                          {"https:///hidden", good},
		"is not a valid URL":                   {url + "%zz", good},
		"not from 1 to 65535":                  {"http://shop.test:99999/hidden", good},
		"holds white space":                    {url + " " + url, good},
		"the limit is 2048":                    {url + strings.Repeat("x", 2048), good},
		"the limit is 16":                      {strings.Repeat(url+",", 16) + url, good},
		"[1] repeats --webhook-urls[0]":        {url + ", " + url, good + "," + good},
		"give one for each URL":                {url + "," + url + "2", good},
		"--webhook-secrets[0] must begin with": {url, "hidden"},
		"is not standard base64":               {url, strings.TrimRight(good, "=")},
		"holds 23 bytes":                       {url, secretOf(23)},
		"holds 65 bytes":                       {url, secretOf(65)},
		"has 3 secrets":                        {url, strings.Repeat(good+" ", 3)},
		"has 0 secrets":                        {url, " "},
	} {
		_, err := Config{strings.Split(c[0], ","), strings.Split(c[1], ","), time.Second}.Endpoints()
		require.ErrorContains(t, err, want)
		assert.NotRegexp(t, "hidden|a2tr", err.Error())
	}
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	var ids []ID
	for _, secrets := range [][]string{{secretOf(24) + " " + secretOf(64) + "\n"}, {secretOf(24), " " + secretOf(64)}} {
		endpoints, err := Config{
			[]string{strings.Repeat(" ", len(ids)) + "HTTPS://me:hidden@shop.test:8443/hidden?a=b\r\n"}, secrets, time.Second,
		}.Endpoints()
		require.NoError(t, err)
		assert.Equal(t, "https://shop.test:8443", endpoints[0].Origin)
		assert.Len(t, endpoints[0].signers, 2)
		ids = append(ids, endpoints[0].ID)
	}
	assert.Len(t, slices.Compact(ids), 1, fmt.Sprint(ids))
}
