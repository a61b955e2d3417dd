package main

func first(replicas []Replica, key string) []byte {
	if len(replicas) == 0 {
		return nil
	}
	results := make(chan []byte)
	for _, replica := range replicas {
		go func() {
			results <- replica.Read(key)
		}()
	}
	return <-results
}
