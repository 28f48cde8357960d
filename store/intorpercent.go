package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// IntOrPercent is a number of pods or a share of them. In JSON it is 3 or "50%".
type IntOrPercent struct {
	Value   int32
	Percent bool
}

// ParseIntOrPercent reads "3", "50%" or "50 %". Whether the value is in range is for its user to say.
func ParseIntOrPercent(text string) (IntOrPercent, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 32)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return IntOrPercent{}, fmt.Errorf("%.40q is too large for a count or a percentage", text)
	case err != nil:
		const format = `%.40q is neither a whole number, such as 3, nor a whole percentage, such as "50%%"`
		return IntOrPercent{}, fmt.Errorf(format, text)
	}
	return IntOrPercent{Value: int32(value), Percent: percent}, nil
}

// String returns "3" or "50%".
func (v IntOrPercent) String() string {
	text := strconv.Itoa(int(v.Value))
	if v.Percent {
		return text + "%"
	}
	return text
}

// MarshalJSON writes a count as a number and a percentage as a string.
func (v IntOrPercent) MarshalJSON() ([]byte, error) {
	if v.Percent {
		return []byte(`"` + v.String() + `"`), nil
	}
	return []byte(v.String()), nil
}

// UnmarshalJSON reads a whole number, or a string as ParseIntOrPercent does.
func (v *IntOrPercent) UnmarshalJSON(data []byte) error {
	text := string(data)
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	parsed, err := ParseIntOrPercent(text)
	if err != nil {
		return err
	}
	*v = parsed
	return nil
}
