package kv

import "context"

// LoadNumber reads a record that holds one number, zero if it is missing.
func LoadNumber[N ~uint64](ctx context.Context, s Store, name string) (N, error) {
	value, err := s.Record(ctx, name)
	if err != nil {
		return 0, err
	}
	return DecodeNumber[N](value)
}

// StoreNumber sets a record that holds one number.
func StoreNumber[N ~uint64](ctx context.Context, s Store, name string, d Durability, n N) error {
	return s.UpdateRecord(ctx, name, d, func([]byte) ([]byte, error) { return EncodeNumber(n), nil })
}

// UpdateNumber atomically and durably changes a record that holds one number, and returns the result.
func UpdateNumber[N ~uint64](ctx context.Context, s Store, name string, change func(N) (N, error)) (n N, err error) {
	err = s.UpdateRecord(ctx, name, Synced, func(old []byte) ([]byte, error) {
		var err error
		if n, err = DecodeNumber[N](old); err != nil {
			return nil, err
		}
		n, err = change(n)
		return EncodeNumber(n), err
	})
	return n, err
}

// DeleteRecord removes a record.
func DeleteRecord(ctx context.Context, s Store, name string, d Durability) error {
	return s.UpdateRecord(ctx, name, d, func([]byte) ([]byte, error) { return nil, nil })
}
