format: 2
changes:
  degradation.level:
    value: P2
    origin: run-time change 10 by anonymous
    expires: '2035-03-21T14:20:40.734549399Z'
    beneath:
      value: P1
      origin: run-time change 9 by ann
      expires: '2036-12-30T05:58:24.267688267Z'
      beneath:
        value: p3
        origin: 'run-time change 1 by 王五: 大促：限流'
  http.allow:
    value: user:a，user:b
    origin: 'run-time change 8 by 王五: 大促：限流'
  http.deny:
    value: user:张三, user:John Smith, user:ＡＣＭＥ, user:Ã©, ip:203.0.113.0/24
    origin: 'run-time change 7 by 王五: 大促：限流'
  http.deny.entries[ip:2001:db8::1]:
    value: listed
    origin: 'run-time change 12 by anonymous: 爬虫'
    expires: '2035-03-21T14:20:40.804756844Z'
  http.deny.entries[user:张三]:
    value: not listed
    origin: run-time change 11 by anonymous
  rate-limits.Search_All.rate:
    value: 1,000 per minute
    origin: 'run-time change 2 by 王五: 大促：限流'
  rate-limits.Search_All.tiers.vip:
    value: 2/s
    origin: 'run-time change 6 by 王五: 大促：限流'
  rate-limits.Search_All.tiers.金牌:
    value: 50/s
    origin: 'run-time change 4 by 王五: 大促：限流'
  rate-limits.Search_All.tiers.ｖｉｐ:
    value: 1/s
    origin: 'run-time change 5 by 王五: 大促：限流'
history:
- version: 1
  at: '2027-01-02T05:58:23.489282664Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: degradation.level
    old: none
    new: P3
  undo:
    degradation.level:
      origin: ''
- version: 2
  at: '2027-01-02T05:58:23.735441005Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: rate-limits.Search_All.rate
    old: 1/h
    new: 1000/m
  undo:
    rate-limits.Search_All.rate:
      origin: ''
- version: 3
  at: '2027-01-02T05:58:23.814646120Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: timeouts.pay.duration
    old: 1s
    new: 500ms
  undo:
    timeouts.pay.duration:
      origin: ''
- version: 4
  at: '2027-01-02T05:58:23.858056051Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: rate-limits.Search_All.tiers.金牌
    new: 50/s
  undo:
    rate-limits.Search_All.tiers.金牌:
      origin: ''
- version: 5
  at: '2027-01-02T05:58:23.921686290Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: rate-limits.Search_All.tiers.ｖｉｐ
    new: 1/s
  undo:
    rate-limits.Search_All.tiers.ｖｉｐ:
      origin: ''
- version: 6
  at: '2027-01-02T05:58:23.983181347Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: rate-limits.Search_All.tiers.vip
    new: 2/s
  undo:
    rate-limits.Search_All.tiers.vip:
      origin: ''
- version: 7
  at: '2027-01-02T05:58:24.085045095Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: http.deny
    new: user:张三,user:John Smith,user:ＡＣＭＥ,user:Ã©,ip:203.0.113.0/24
  undo:
    http.deny:
      origin: ''
- version: 8
  at: '2027-01-02T05:58:24.190759906Z'
  by: 王五
  reason: 大促：限流
  action: change
  edits:
  - key: http.allow
    new: user:a，user:b
  undo:
    http.allow:
      origin: ''
- version: 9
  at: '2027-01-02T05:58:24.267688267Z'
  by: ann
  action: change
  expires: '2036-12-30T05:58:24.267688267Z'
  edits:
  - key: degradation.level
    old: P3
    new: P1
  undo:
    degradation.level:
      value: p3
      origin: 'run-time change 1 by 王五: 大促：限流'
- version: 10
  at: '2027-01-02T14:20:40.734549399Z'
  by: anonymous
  action: change
  expires: '2035-03-21T14:20:40.734549399Z'
  edits:
  - key: degradation.level
    old: P1
    new: P2
  undo:
    degradation.level:
      value: P1
      origin: run-time change 9 by ann
      expires: '2036-12-30T05:58:24.267688267Z'
      beneath:
        value: p3
        origin: 'run-time change 1 by 王五: 大促：限流'
- version: 11
  at: '2027-01-02T14:20:40.778102013Z'
  by: anonymous
  action: remove
  edits:
  - key: http.deny.entries[user:张三]
    old: listed
    new: not listed
  undo:
    http.deny.entries[user:张三]:
      origin: ''
- version: 12
  at: '2027-01-02T14:20:40.804756844Z'
  by: anonymous
  reason: 爬虫
  action: add
  expires: '2035-03-21T14:20:40.804756844Z'
  edits:
  - key: http.deny.entries[ip:2001:db8::1]
    old: not listed
    new: listed
  undo:
    http.deny.entries[ip:2001:db8::1]:
      origin: ''
- version: 13
  at: '2027-01-02T14:20:40.825153340Z'
  by: anonymous
  action: undo
  edits:
  - key: timeouts.pay.duration
    old: 500ms
    new: 1s
  undoes: 3
  undo:
    timeouts.pay.duration:
      value: 500000µs
      origin: 'run-time change 3 by 王五: 大促：限流'
edited:
  degradation.level: '2027-01-02T14:20:40.734549399Z'
  http.allow: '2027-01-02T05:58:24.190759906Z'
  http.deny: '2027-01-02T05:58:24.085045095Z'
  http.deny.entries[ip:2001:db8::1]: '2027-01-02T14:20:40.804756844Z'
  http.deny.entries[user:张三]: '2027-01-02T14:20:40.778102013Z'
  rate-limits.Search_All.rate: '2027-01-02T05:58:23.735441005Z'
  rate-limits.Search_All.tiers.vip: '2027-01-02T05:58:23.983181347Z'
  rate-limits.Search_All.tiers.金牌: '2027-01-02T05:58:23.858056051Z'
  rate-limits.Search_All.tiers.ｖｉｐ: '2027-01-02T05:58:23.921686290Z'
  timeouts.pay.duration: '2027-01-02T14:20:40.825153340Z'
end: true
