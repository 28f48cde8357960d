// Package freeze works out when a policy's freeze is in force.
package freeze

import (
	"errors"
	"fmt"
	"strings"
	"time"
	// The image has no time zone database.
	_ "time/tzdata"

	cron "github.com/netresearch/go-cron"
)

const (
	// MaxDuration bounds a freeze that recurs.
	MaxDuration = 31 * 24 * time.Hour
	// longestClockChange is more than any time zone's clocks move for daylight saving time.
	longestClockChange = 3 * time.Hour
	// maxStarts is more than the minutes of a weekend.
	maxStarts = 5000
)

// As in Kubernetes' CronJobs, a day counts if either its day of the month or its day of the week is listed.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom)

// Recurring is a freeze that begins by a schedule.
type Recurring struct {
	Schedule cron.Schedule
	// Duration is by the clocks of the Zone, so the freeze ends at the same local time when those are changed.
	Duration time.Duration
	Zone     *time.Location
}

// ParseSchedule reads the five fields of cron.
func ParseSchedule(text string) (cron.Schedule, error) {
	if strings.Contains(text, "=") {
		return nil, errors.New("give the time zone in timeZone")
	}
	schedule, err := parser.Parse(text)
	if err != nil {
		return nil, fmt.Errorf(`must be the five fields of cron, such as "0 18 * * FRI": %w`, err)
	}
	// The years from this one include a leap year.
	if schedule.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("names no day that exists")
	}
	return schedule, nil
}

// ParseDuration reads a duration such as 62h.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < time.Second || duration > MaxDuration {
		return 0, fmt.Errorf("must be from 1s to %.0fh, written like 62h or 1h30m", MaxDuration.Hours())
	}
	return duration, nil
}

// ParseZone reads the name of a time zone. The empty one is UTC.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// "Local" could differ between two replicas.
	if err != nil || zone == time.Local {
		return nil, errors.New("must be the name of a time zone, such as Europe/Berlin")
	}
	return zone, nil
}

// End returns when the freeze that is in force now ends, or zero if none is. Of several that have begun, the latest
// counts.
func (r Recurring) End(now time.Time) time.Time {
	// A month of a schedule of every minute would be slow to go through, so recent starts are tried first.
	longest := r.Duration + longestClockChange
	for within := longestClockChange; ; within *= 4 {
		if end := r.endOfStarts(min(within, longest), now); !end.IsZero() || within >= longest {
			return end
		}
	}
}

// Thaw is End for a freeze that may begin again before it has ended, as "* 9-17 * * *" does. It follows the schedule
// to the first moment without a freeze, but for no more than maxStarts, since there may be none.
func (r Recurring) Thaw(now time.Time) time.Time {
	end := r.End(now)
	next := faceOf(now.In(r.Zone))
	for i := 0; i < maxStarts && !end.IsZero(); i++ {
		next = r.Schedule.Next(next)
		start, _ := r.timesOf(next)
		if next.IsZero() || start.After(end) {
			break
		}
		if _, until := r.timesOf(faceOf(start).Add(r.Duration)); until.After(end) {
			end = until
		}
	}
	return end
}

// NextStart returns the first time after now at which a freeze begins, or zero if none ever does.
func (r Recurring) NextStart(now time.Time) (first time.Time) {
	// Around a change of the clocks, an earlier face can be a later time.
	face := faceOf(now.In(r.Zone))
	for next := r.Schedule.Next(face.Add(-longestClockChange)); !next.IsZero(); next = r.Schedule.Next(next) {
		if start, _ := r.timesOf(next); start.After(now) && (first.IsZero() || start.Before(first)) {
			first = start
		}
		if !first.IsZero() && next.Sub(faceOf(first)) >= longestClockChange {
			break
		}
	}
	return first
}

// endOfStarts works on the clock's face: 62h from 18:00 on Friday is 08:00 on Monday, on every weekend.
func (r Recurring) endOfStarts(within time.Duration, now time.Time) (end time.Time) {
	face := faceOf(now.In(r.Zone))
	next := r.Schedule.Next(face.Add(-within))
	for ; !next.IsZero() && next.Sub(face) < longestClockChange; next = r.Schedule.Next(next) {
		start, _ := r.timesOf(next)
		if start.After(now) {
			continue
		}
		if _, until := r.timesOf(faceOf(start).Add(r.Duration)); until.After(now) && until.After(end) {
			end = until
		}
	}
	return end
}

// faceOf returns what a clock shows, as a time in UTC.
func faceOf(at time.Time) time.Time {
	_, offset := at.Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// timesOf returns the first and the last time at which the zone's clocks show a face. If they skip from 02:00 to 03:00,
// 02:30 is 03:30. time.Date would make that 01:30 in some zones.
func (r Recurring) timesOf(face time.Time) (first, last time.Time) {
	byOffsetAt := func(at time.Time) time.Time { return face.Add(at.Sub(faceOf(at.In(r.Zone)))).In(r.Zone) }
	first = byOffsetAt(face.AddDate(0, 0, -1))
	last = byOffsetAt(face.AddDate(0, 0, 1))
	switch {
	case first.Equal(last) || !faceOf(last).Equal(face):
		return first, first
	case !faceOf(first).Equal(face):
		return last, last
	}
	return first, last
}
