package mysqlserver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedStartNamesTheServersAppArmorProfile(t *testing.T) {
	bin, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	path := filepath.Join(bin, "mysqld")
	const confined = "#!/bin/sh\n[ \"$2\" = --version ] && exit\necho 'OS errno 13 - Permission denied'\nexit 1\n"
	require.NoError(t, os.WriteFile(path, []byte(confined), 0o700))
	t.Setenv("PATH", bin)
	defer func(system string) { appArmorProfiles = system }(appArmorProfiles)
	appArmorProfiles = t.TempDir()

	_, err = Start(t.Context(), Config{Dir: t.TempDir()})
	require.ErrorContains(t, err, "Permission denied")
	assert.NotContains(t, err.Error(), "has the AppArmor profile")

	profile := filepath.Join(appArmorProfiles, strings.ReplaceAll(path[1:], "/", "."))
	require.NoError(t, os.WriteFile(profile, nil, 0o600))
	_, err = Start(t.Context(), Config{Dir: t.TempDir()})
	assert.ErrorContains(t, err, "has the AppArmor profile "+profile)
	assert.ErrorContains(t, err, "export PATH=")
}
