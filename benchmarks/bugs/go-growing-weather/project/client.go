package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

type Client struct {
	Base    string
	Timeout time.Duration
}

func (c *Client) httpClient() *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 8, ResponseHeaderTimeout: c.Timeout}
	return &http.Client{Transport: transport, Timeout: c.Timeout}
}

func (c *Client) Latest(ctx context.Context, station string) (Reading, error) {
	var reading Reading
	req, err := http.NewRequestWithContext(ctx, "GET", c.Base+"/stations/"+url.PathEscape(station), nil)
	if err != nil {
		return reading, err
	}
	resp, err := c.httpClient().Do(req)
	if err != nil {
		return reading, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return reading, err
	}
	if resp.StatusCode != http.StatusOK {
		return reading, fmt.Errorf("station %s: %s", station, resp.Status)
	}
	err = json.Unmarshal(body, &reading)
	return reading, err
}
