package viewcache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// changesPerCall keeps one script from blocking Redis for long.
const changesPerCall = 500

var errFenced = errors.New("the cache was flushed, restored or taken by another writer")

// Change sets an entry or, if its JSON is empty, removes it.
type Change struct {
	Collection Collection
	Entry
	// Tags are the entry's tags, and OldTags those that it was last written with.
	Tags, OldTags []string
}

// Writer is the cache's only writer. Each write names the one before it by epoch and sequence, and
// is refused unless Redis has exactly that. So nothing lands late, out of order, from a former
// leader, or on top of a flush or an old snapshot. After an error, begin again.
type Writer struct {
	cache *Cache
	last  fence
}

// fence identifies one write. The epoch is chosen at Begin, and the sequence counts the writes since.
type fence struct {
	epoch    string
	sequence uint64
}

func (f fence) next() fence { return fence{epoch: f.epoch, sequence: f.sequence + 1} }

func (f fence) String() string { return fmt.Sprintf("%s %d", f.epoch, f.sequence) }

var beginScript = redis.NewScript(`
redis.call('UNLINK', KEYS[1], KEYS[2], KEYS[3])
redis.call('HSET', KEYS[1], 'fence', ARGV[1])
return redis.call('ZADD', KEYS[2], 0, 'fence')`)

// Begin empties the cache and returns its new writer. Nobody reads it until that grants a lease.
func (c *Cache) Begin(ctx context.Context) (*Writer, error) {
	w := &Writer{cache: c, last: fence{epoch: rand.Text()}}
	err := beginScript.Run(ctx, c.redis, c.keys, w.last.String()).Err()
	return w, err
}

// writeScript takes the last fence, the new fence, the end of the lease or 0, the channel, and the fields to announce.
// Four arguments follow for each change: its field, its value, and its old and new members of the index. The script
// returns Redis' time in milliseconds, or nil if the last fence is not the one in Redis.
var writeScript = redis.NewScript(`
if redis.call('HGET', KEYS[1], 'fence') ~= ARGV[1] or redis.call('EXISTS', KEYS[2]) == 0 then return false end
redis.call('HSET', KEYS[1], 'fence', ARGV[2])
for i = 6, #ARGV, 4 do
  local field, value, before, after = unpack(ARGV, i, i + 3)
  for member in string.gmatch(before, '[^\n]+') do redis.call('ZREM', KEYS[2], member) end
  if value == '' then
    redis.call('HDEL', KEYS[1], field)
  else
    redis.call('HSET', KEYS[1], field, value)
    for member in string.gmatch(after, '[^\n]+') do redis.call('ZADD', KEYS[2], 0, member) end
  end
end
local now = redis.call('TIME')
now = now[1] * 1000 + math.floor(now[2] / 1000)
if tonumber(ARGV[3]) > now then
  redis.call('SET', KEYS[3], '', 'PX', ARGV[3] - now)
  redis.call('HSET', KEYS[1], 'leaseEnd', ARGV[3])
end
redis.pcall('PUBLISH', ARGV[4], string.format('%s %d', ARGV[2], math.max(ARGV[3] - now, 0)) .. ARGV[5])
return now`)

// Write applies the changes.
func (w *Writer) Write(ctx context.Context, changes []Change) error {
	for part := range slices.Chunk(changes, changesPerCall) {
		if _, err := w.write(ctx, part, 0); err != nil {
			return err
		}
	}
	return nil
}

// Lease lets readers trust the cache until the given time. The end is set by Redis' own clock, so
// neither a skewed clock nor a command that hung on its way can stretch it.
func (w *Writer) Lease(ctx context.Context, until time.Time) error {
	redisNow, err := w.write(ctx, nil, 0)
	if err != nil {
		return err
	}
	_, err = w.write(ctx, nil, redisNow+time.Until(until).Milliseconds())
	return err
}

func (w *Writer) write(ctx context.Context, changes []Change, leaseEnd int64) (redisNow int64, err error) {
	previous := w.last
	w.last = previous.next()
	var announced strings.Builder
	for _, change := range changes {
		if change.Collection.Streamed() {
			announced.WriteString("\n" + field(change.Collection, change.Key))
		}
	}
	args := []any{previous.String(), w.last.String(), leaseEnd, w.cache.channel, announced.String()}
	for _, change := range changes {
		var value string
		if change.JSON != "" {
			value = change.encode()
		}
		before := members(change.Collection, change.OldTags, change.Key)
		after := members(change.Collection, change.Tags, change.Key)
		args = append(args, field(change.Collection, change.Key), value, before, after)
	}
	redisNow, err = writeScript.Run(ctx, w.cache.redis, w.cache.keys, args...).Int64()
	if errors.Is(err, redis.Nil) {
		return 0, errFenced
	}
	return redisNow, err
}

// members lists an entry's places in the index, one a line.
func members(collection Collection, tags []string, key string) string {
	lines := member(collection, "", key)
	for _, tag := range tags {
		lines += "\n" + member(collection, tag, key)
	}
	return lines
}
