// Package clients tries Go's libraries against the server that ../run names.
package clients

import (
	"fmt"
	"os"
)

func dsn(parameters string) string {
	return fmt.Sprintf("root@tcp(127.0.0.1:%s)/%s?parseTime=true&%s", os.Getenv("PORT"), os.Getenv("DATABASE"), parameters)
}
