// Package scrape reads the services' metrics, for the lab and the tests.
package scrape

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Text returns the page at a replica's /metrics: all of it, or only some families, which costs far less.
func Text(ctx context.Context, addr string, families ...string) (string, error) {
	query := url.Values{"name[]": families}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/metrics?"+query, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

// Series selects the samples of a metric that have all of some labels.
type Series struct {
	Name   string
	Labels []string // each as it is written, such as `stage="lock"`
}

// Of returns a Series.
func Of(name string, labels ...string) Series { return Series{name, labels} }

// Sum adds up the series over some replicas.
func (s Series) Sum(ctx context.Context, addrs ...string) (sum float64, err error) {
	histogram := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(s.Name, "_sum"), "_count"), "_bucket")
	for _, addr := range addrs {
		page, err := Text(ctx, addr, s.Name, histogram)
		if err != nil {
			return 0, err
		}
		part, err := s.SumIn(page)
		if err != nil {
			return 0, err
		}
		sum += part
	}
	return sum, nil
}

// SumIn adds up the series in one page.
func (s Series) SumIn(page string) (sum float64, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	if err != nil {
		return 0, err
	}
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	for _, sample := range samples {
		if s.selects(sample.Metric) {
			sum += float64(sample.Value)
		}
	}
	return sum, err
}

func (s Series) selects(metric model.Metric) bool {
	return string(metric[model.MetricNameLabel]) == s.Name && !slices.ContainsFunc(s.Labels, func(label string) bool {
		name, _, _ := strings.Cut(label, "=")
		return label != fmt.Sprintf("%s=%q", name, metric[model.LabelName(name)])
	})
}
