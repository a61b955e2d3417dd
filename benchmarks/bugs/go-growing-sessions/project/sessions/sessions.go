package sessions

import (
	"net/http"
	"sync"
	"time"
)

type Session struct {
	User  string
	Draft []byte
}

var (
	mu   sync.Mutex
	open = map[string]*Session{}
)

func fresh() *Session {
	return &Session{User: "guest", Draft: make([]byte, 8192)}
}

func Of(r *http.Request) *Session {
	mu.Lock()
	defer mu.Unlock()
	id := r.Header.Get("X-Session")
	if open[id] == nil {
		id = time.Now().String()
		open[id] = fresh()
	}
	return open[id]
}
