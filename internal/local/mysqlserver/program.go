package mysqlserver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seckill/seckill/internal/local/process"
)

const installAdvice = `Install MySQL 8.4 or later, or MariaDB 10.11 or later, with one of:
    sudo apt-get install mariadb-server
    brew install mysql
    micromamba create -p %q -c conda-forge mysql-server redis-server`

const appArmorAdvice = `%s has the AppArmor profile %s, which may keep it
out of every data directory but the system's. If it was denied permission, put a server without a profile first on PATH:
    micromamba create -p %[3]q -c conda-forge mysql-server redis-server
    export PATH=%[4]q:"$PATH"`

var appArmorProfiles = "/etc/apparmor.d"

// ownTempDir keeps temporary tables in the data directory. A starting server deletes
// all that it finds in its temporary directory, whichever server they belong to.
const ownTempDir = "--tmpdir=."

// program is an installed server. It holds all that differs between MySQL and MariaDB.
type program struct {
	path    string
	mariaDB bool
	version []byte
}

func findProgram(ctx context.Context) (program, error) {
	path, err := process.FindServer("mysqld", "mariadbd")
	if err != nil {
		return program{}, fmt.Errorf("%w. "+installAdvice, err, process.ServersDir())
	}
	version, err := exec.CommandContext(ctx, path, "--no-defaults", "--version").CombinedOutput()
	if err != nil {
		return program{}, fmt.Errorf("%s --version: %w: %s", path, err, version)
	}
	return program{path: path, mariaDB: bytes.Contains(version, []byte("MariaDB")), version: version}, nil
}

// explain adds the likely cause to a failed start of a confined server, such as
// Ubuntu's. Its own log says only "Permission denied", even to root.
func (p program) explain(failure error) error {
	path, err := filepath.EvalSymlinks(p.path)
	if err != nil {
		return failure
	}
	profile := filepath.Join(appArmorProfiles, strings.ReplaceAll(path[1:], "/", "."))
	if _, err := os.Stat(profile); err != nil {
		return failure
	}
	servers := process.ServersDir()
	return fmt.Errorf("%w\n%s", failure,
		fmt.Sprintf(appArmorAdvice, path, profile, servers, filepath.Join(servers, "bin")))
}

// commonArgs must come first: the servers see --no-defaults nowhere else.
func (program) commonArgs() []string {
	if os.Geteuid() == 0 {
		return []string{"--no-defaults", ownTempDir, "--user=root"}
	}
	return []string{"--no-defaults", ownTempDir}
}

func (p program) serverArgs() []string {
	if p.mariaDB {
		return nil
	}
	// Making TLS certificates would take a large part of the first start.
	return []string{"--loose-mysqlx=OFF", "--auto-generate-certs=OFF"}
}

// initialize makes the data directory unless it exists.
// It copies one that is kept in the cache, which takes a tenth of the time.
func (p program) initialize(ctx context.Context, data, log string) error {
	template := filepath.Join(process.CacheDir(), "mysql-data", fmt.Sprintf("%.8x", sha256.Sum256(p.version)))
	return makeWhole(data, func(draft string) error {
		if err := makeWhole(template, func(draft string) error { return p.install(ctx, draft, log) }); err != nil {
			return p.install(ctx, draft, log) // the cache may be read-only
		}
		return os.CopyFS(draft, os.DirFS(template))
	})
}

// makeWhole makes a directory unless it exists. The directory gets its name only when
// it is filled, so a run that is interrupted, or that races another, leaves nothing half made.
func makeWhole(dir string, fill func(draft string) error) error {
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), filepath.Base(dir)+".new")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); !os.IsExist(err) {
		return err
	}
	return nil
}

func (p program) install(ctx context.Context, data, log string) error {
	installer, err := p.installer(data)
	if err != nil {
		return err
	}
	installer.Log = log
	if err := process.Run(ctx, installer); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(data, "auto.cnf")) // so that each copy draws its own server_uuid
}

func (p program) installer(data string) (process.Config, error) {
	if p.mariaDB {
		script, err := process.FindServer("mariadb-install-db")
		// The script splits paths at spaces, and given --user it changes the owner of system files.
		args := []string{"--no-defaults", "--datadir=./", ownTempDir, "--skip-test-db", "--skip-name-resolve"}
		return process.Config{Path: script, Args: args, Dir: data}, err
	}
	return process.Config{Path: p.path, Args: append(p.commonArgs(),
		"--initialize-insecure",
		"--datadir="+data,
		// These only save time, and end with this process.
		"--auto-generate-certs=OFF",
		"--innodb-doublewrite=OFF",
		"--innodb-flush-log-at-trx-commit=0",
		"--performance-schema=OFF",
	)}, nil
}
