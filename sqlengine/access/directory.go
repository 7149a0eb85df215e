package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/txn"
)

// Every change of an account also writes a fresh version record. That orders
// the changes, and tells a node when to read the accounts again.
const versionSection, versionName = "access", "version"

// maxVerified bounds the passwords remembered for caching_sha2_password.
const maxVerified = 4096

// Accounts is an engine's view of its accounts. It is safe for concurrent use.
type Accounts struct {
	db       *txn.DB
	catalogs *catalog.Cache
	latest   atomic.Pointer[directoryAt]
	// verified maps a stored hash to the digest that checks a fast scramble.
	verified *lru.Cache[string, [sha256.Size]byte]
	// nobody stands in for a missing account. No one knows its password.
	nobody *account
}

type directoryAt struct {
	catalog *catalog.Catalog
	*directory
}

// directory is all accounts as of one version.
type directory struct {
	owner   *Accounts
	version string
	byID    map[catalog.Account]*account
	// ordered has the more specific hosts first.
	ordered []*account
	// authorities maps an authorityKey to its *rights.
	authorities sync.Map
}

type authorityKey struct {
	id       catalog.Account
	explicit bool
	roles    string
}

// Open returns the accounts of a store. A new store gets root@localhost, and if
// rootPassword is not empty, root@% too.
func Open(ctx context.Context, db *txn.DB, catalogs *catalog.Cache, rootPassword string) (*Accounts, error) {
	verified, err := lru.New[string, [sha256.Size]byte](maxVerified)
	if err != nil {
		return nil, err
	}
	a := &Accounts{db: db, catalogs: catalogs, verified: verified}
	a.nobody = &account{Plugin: CachingSHA2, Locked: true}
	a.nobody.Hash = fmt.Appendf(nil, "$A$%03X$%s", sha2Rounds, (rand.Text() + rand.Text() + rand.Text())[:saltLength+digestLength])
	err = db.Update(ctx, func(t *txn.Txn) error {
		definitions, err := catalogs.At(ctx, t.View())
		if err != nil {
			return err
		}
		if _, ok := definitions.Record(versionSection, versionName); ok {
			return nil
		}
		roots, err := rootAccounts(rootPassword)
		if err != nil {
			return err
		}
		return store(ctx, catalog.NewEditor(db, t), roots)
	})
	if err == nil {
		_, err = a.current(ctx)
	}
	return a, err
}

func rootAccounts(password string) (map[catalog.Account]*account, error) {
	hosts := []string{localhost}
	if password != "" {
		hosts = append(hosts, "%")
	}
	roots := map[catalog.Account]*account{}
	for _, host := range hosts {
		root := &account{
			Account: catalog.Account{User: "root", Host: host}, Plugin: CachingSHA2,
			Grants: []grant{{Privileges: globalPrivileges}}, Dynamic: map[string]bool{},
		}
		for _, name := range dynamicPrivileges {
			root.Dynamic[name] = true
		}
		if err := root.setPassword(password); err != nil {
			return nil, err
		}
		roots[root.Account] = root
	}
	return roots, nil
}

// store writes accounts, and deletes those that are nil.
func store(ctx context.Context, editor catalog.Editor, accounts map[catalog.Account]*account) error {
	if err := editor.PutRecord(ctx, versionSection, versionName, []byte(rand.Text())); err != nil {
		return err
	}
	for id, a := range accounts {
		if a == nil {
			if err := editor.DeleteRecord(ctx, section, id.Quoted()); err != nil {
				return err
			}
			continue
		}
		record, err := json.Marshal(a)
		if err != nil {
			return err
		}
		if err := editor.PutRecord(ctx, section, id.Quoted(), record); err != nil {
			return err
		}
	}
	return nil
}

// current reads the accounts as they are now, on whichever node they changed.
func (a *Accounts) current(ctx context.Context) (*directory, error) {
	t := a.db.Begin(txn.Options{})
	defer t.Rollback()
	definitions, err := a.catalogs.At(ctx, t.View())
	if err != nil {
		return nil, err
	}
	return a.at(definitions)
}

func (a *Accounts) at(definitions *catalog.Catalog) (*directory, error) {
	latest := a.latest.Load()
	if latest != nil && latest.catalog == definitions {
		return latest.directory, nil
	}
	next := &directoryAt{catalog: definitions}
	version, _ := definitions.Record(versionSection, versionName)
	if latest != nil && latest.version == string(version) {
		next.directory = latest.directory
	} else {
		next.directory = &directory{owner: a, version: string(version), byID: map[catalog.Account]*account{}}
		if err := next.load(definitions.Records(section)); err != nil {
			return nil, err
		}
	}
	if definitions == a.catalogs.Newest() {
		a.latest.Store(next)
	}
	return next.directory, nil
}

func (d *directory) load(records []*catalog.Record) error {
	for _, record := range records {
		a := &account{}
		if err := json.Unmarshal(record.Value, a); err != nil {
			return fmt.Errorf("reading the account %s: %w", record.Name, err)
		}
		d.byID[a.Account], d.ordered = a, append(d.ordered, a)
	}
	slices.SortStableFunc(d.ordered, func(a, b *account) int { return cmp.Compare(specificity(b.Host), specificity(a.Host)) })
	return nil
}

func (d *directory) find(id catalog.Account) *account { return d.byID[id] }

// match returns the account that a client logs in as, or nil.
func (d *directory) match(user, host string) *account {
	for _, a := range d.ordered {
		if a.User == user && hostMatches(a.Host, host) {
			if len(a.Hash) == 0 && !isLoopback(host) {
				return nil
			}
			return a
		}
	}
	return nil
}

// Authority returns what an account may do with these roles active, or with its
// default ones if roles is nil. It follows the newest grants and not a
// transaction's snapshot, so a REVOKE reaches open transactions. An account
// that has been dropped may do nothing.
func (a *Accounts) Authority(id catalog.Account, roles []catalog.Account) (session.Authority, error) {
	d, err := a.at(a.catalogs.Newest())
	if err != nil {
		return nil, err
	}
	key := authorityKey{id, roles != nil, quoteAll(roles)}
	known, ok := d.authorities.Load(key)
	if !ok {
		if holder := d.find(id); roles == nil && holder != nil {
			roles = holder.DefaultRoles
		}
		known, _ = d.authorities.LoadOrStore(key, d.derive(id, roles))
	}
	return known.(*rights), nil
}

// Definer returns the authority under which an account's views and programs run.
func (a *Accounts) Definer(_ *sql.Context, id catalog.Account) (session.Authority, error) {
	authority, err := a.Authority(id, nil)
	if err == nil && authority.(*rights).directory.find(id) == nil {
		return nil, sqlerr.NoSuchDefiner.New(id.User, id.Host)
	}
	return authority, err
}
