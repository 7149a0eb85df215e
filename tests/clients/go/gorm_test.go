package clients

import (
	"context"
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
)

type Customer struct {
	gorm.Model
	Email  string `gorm:"size:60;uniqueIndex;not null"`
	Plan   string `gorm:"size:10;default:free;comment:billing plan"`
	Active bool   `gorm:"default:true"`
	Orders []Order
	Tags   []Tag `gorm:"many2many:customer_tags"`
}

type Order struct {
	ID         uint
	CustomerID uint
	Cents      int64   `gorm:"check:cents > 0"`
	Weight     float64 `gorm:"type:decimal(6,2);default:1.50"`
	Receipt    []byte
}

type Tag struct {
	ID   uint
	Name string `gorm:"size:20;unique"`
}

// schemaChanges records the DDL that GORM runs.
type schemaChanges struct {
	logger.Interface
	seen []string
}

var ddl = regexp.MustCompile(`^(CREATE|ALTER|DROP) `)

func (s *schemaChanges) Trace(_ context.Context, _ time.Time, statement func() (string, int64), _ error) {
	if text, _ := statement(); ddl.MatchString(text) {
		s.seen = append(s.seen, text)
	}
}

func TestGORM(t *testing.T) {
	changes := &schemaChanges{Interface: logger.Discard}
	db, err := gorm.Open(mysql.Open(dsn("")), &gorm.Config{Logger: changes, TranslateError: true})
	require.NoError(t, err)
	require.NoError(t, db.AutoMigrate(&Customer{}, &Order{}, &Tag{}))
	require.NotEmpty(t, changes.seen)

	t.Run("a second migration finds nothing to change", func(t *testing.T) {
		changes.seen = nil
		require.NoError(t, db.AutoMigrate(&Customer{}, &Order{}, &Tag{}))
		require.Empty(t, changes.seen)
	})

	ada := Customer{Email: "ada@example.com", Orders: []Order{{Cents: 3_000_000, Receipt: []byte{0, 0xff}}, {Cents: 1_000_000}}, Tags: []Tag{{Name: "new"}}}
	require.NoError(t, db.Create(&ada).Error)

	t.Run("queries", func(t *testing.T) {
		var loaded Customer
		require.NoError(t, db.Preload(clause.Associations).First(&loaded, "email = ?", "ADA@example.com").Error)
		require.Equal(t, []any{"free", true, ada.Orders[0], ada.Tags}, []any{loaded.Plan, loaded.Active, loaded.Orders[0], loaded.Tags})
		require.True(t, ada.CreatedAt.Equal(loaded.CreatedAt))
		var total int64
		require.NoError(t, db.Model(&Order{}).Select("SUM(cents)").Group("customer_id").Having("COUNT(*) > ?", 1).Scan(&total).Error)
		require.EqualValues(t, 4_000_000, total)
	})

	t.Run("errors", func(t *testing.T) {
		require.ErrorIs(t, db.Create(&Customer{Email: ada.Email}).Error, gorm.ErrDuplicatedKey)
		require.ErrorIs(t, db.Create(&Order{CustomerID: 99, Cents: 1}).Error, gorm.ErrForeignKeyViolated)
	})

	t.Run("transactions", func(t *testing.T) {
		undo := errors.New("undo")
		require.NoError(t, db.Transaction(func(tx *gorm.DB) error {
			require.NoError(t, tx.Clauses(clause.Locking{Strength: "SHARE"}).First(&Customer{}).Error)
			require.ErrorIs(t, tx.Transaction(func(tx *gorm.DB) error { return errors.Join(tx.Delete(&Order{}, "cents > 0").Error, undo) }), undo)
			return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&Order{ID: ada.Orders[1].ID, CustomerID: ada.ID, Cents: 5}).Error
		}))
		var cents []int64
		require.NoError(t, db.Model(&Order{}).Order("id").Pluck("cents", &cents).Error)
		require.Equal(t, []int64{3_000_000, 5}, cents)
		require.EqualValues(t, 1, db.Delete(&ada).RowsAffected)
		require.ErrorIs(t, db.First(&Customer{}).Error, gorm.ErrRecordNotFound)
	})

	t.Run("alter and introspect", func(t *testing.T) {
		m := db.Migrator()
		require.True(t, m.HasConstraint(&Customer{}, "Orders"))
		require.NoError(t, m.RenameIndex(&Customer{}, "idx_customers_email", "by_email"))
		require.NoError(t, m.RenameColumn(&Customer{}, "plan", "tier"))
		require.NoError(t, m.DropColumn(&Order{}, "receipt"))
		require.Equal(t, []bool{true, true, false}, []bool{m.HasIndex(&Customer{}, "by_email"), m.HasColumn(&Customer{}, "tier"), m.HasColumn(&Order{}, "receipt")})
		indexes, err := m.GetIndexes(&Customer{})
		require.NoError(t, err)
		require.Len(t, indexes, 3)
		require.NoError(t, m.DropTable(&Customer{}, &Order{}, &Tag{}, "customer_tags"))
	})
}
