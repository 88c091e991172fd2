// Anomaly scores over REST, with Go's standard library alone.
//
//	go run client.go localhost:8501 '[{"body_mass_g_": 3750, "island": "Dream"}]'
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

type verdict struct {
	Score     float32 `json:"score"`
	PValue    float32 `json:"p_value"`
	IsAnomaly bool    `json:"is_anomaly"`
}

// score takes rows as JSON text, since encoding/json cannot write the NaN of a missing number.
func score(address, rows string) ([]verdict, error) {
	client := http.Client{Timeout: 10 * time.Second}
	body := strings.NewReader(`{"signature_name": "score", "instances": ` + rows + `}`)
	response, err := client.Post("http://"+address+"/v1/models/model:predict", "application/json", body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	var answer struct {
		Predictions []verdict `json:"predictions"`
		Error       string    `json:"error"`
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("%s: %w", response.Status, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, answer.Error)
	}
	return answer.Predictions, nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: client HOST:PORT ROWS")
	}
	verdicts, err := score(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range verdicts {
		fmt.Println(v.Score, v.PValue, v.IsAnomaly)
	}
}
