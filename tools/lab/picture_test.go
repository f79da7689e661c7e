package lab

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePictureShowsTheRunThatMadeIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "race.svg")
	stdout, stderr, err := runLab(t, "local-mutex", "--json", "--users=15", "--stock=10", "--timeline", file)
	require.NoError(t, err, stderr)
	var rows []row
	require.NoError(t, json.Unmarshal([]byte(stdout), &rows))
	broken := rows[1]

	source, err := os.ReadFile(file)
	require.NoError(t, err)
	var svg struct {
		Labels []string `xml:"text"`
		Groups []struct {
			Class     string `xml:"class,attr"`
			Transform string `xml:"transform,attr"`
			Text      string `xml:"text"`
		} `xml:"g"`
		Rects []struct {
			Class  string `xml:"class,attr"`
			Y      int    `xml:"y,attr"`
			Height int    `xml:"height,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(source, &svg))
	assert.Contains(t, svg.Labels, "One order is allowed, and user-1 gets 3")
	assert.Contains(t, string(source), fmt.Sprintf("%d of 10 orders were duplicates", broken.Duplicates))

	lanes, steps := svg.Groups[:3], svg.Groups[3:len(svg.Groups)-1]
	require.Len(t, steps, len(broken.Timeline))
	duplicates := 0
	for i, e := range broken.Timeline {
		assert.Contains(t, steps[i].Transform, strings.TrimSuffix(lanes[e.Replica-1].Transform, ")")+" ", "it is in its replica's lane")
		assert.Contains(t, svg.Labels, fmt.Sprintf("%.1f", e.Millis))
		if steps[i].Class == "damage" {
			duplicates++
			assert.Equal(t, "inserts an order", e.Text)
			assert.Equal(t, "inserts a duplicate", steps[i].Text)
		} else {
			assert.Equal(t, e.Text, steps[i].Text)
		}
	}
	assert.Equal(t, 2, duplicates)

	holds := svg.Rects[1:]
	require.Len(t, holds, 3)
	assert.Less(t, holds[2].Y, holds[0].Y+holds[0].Height, "the last mutex is taken while the first is held")
}

func TestAPictureNeedsTheRaceThatItShows(t *testing.T) {
	file := filepath.Join(t.TempDir(), "race.svg")
	for _, arg := range []string{"redsync", "--replicas=1"} {
		_, stderr, err := runLab(t, arg, "--timeline", file)
		require.Error(t, err)
		assert.Contains(t, stderr, "--timeline needs the experiment local-mutex, on two or more replicas")
		assert.NotContains(t, stderr, "Starting")
		assert.NoFileExists(t, file)
	}
}
