# Every key that the first release (commit d1019dd) wrote to a real Redis 7.0 under these settings. Do not edit it.
# Each allowance was asked for one permit three times. "lowered" gave 4 permits, and was then changed to 2/d.
copied-at-micros: 1798874347253485
settings:
- spring.application.name=shop
- resilience.store.type=redis
- resilience.redis.budget=10s
- resilience.rate-limits.token-bucket.rate=5/d
- resilience.rate-limits.token-bucket.shared=true
- resilience.rate-limits.token-bucket.algorithm=token-bucket
- resilience.rate-limits.token-bucket.standalone=true
- resilience.rate-limits.token-bucket-keyed.rate=5/d
- resilience.rate-limits.token-bucket-keyed.shared=true
- resilience.rate-limits.token-bucket-keyed.algorithm=token-bucket
- resilience.rate-limits.token-bucket-keyed.per=#key
- resilience.rate-limits.token-bucket-keyed.standalone=true
- resilience.rate-limits.sliding-window.rate=5/d
- resilience.rate-limits.sliding-window.shared=true
- resilience.rate-limits.sliding-window.algorithm=sliding-window
- resilience.rate-limits.sliding-window.standalone=true
- resilience.rate-limits.sliding-window-keyed.rate=5/d
- resilience.rate-limits.sliding-window-keyed.shared=true
- resilience.rate-limits.sliding-window-keyed.algorithm=sliding-window
- resilience.rate-limits.sliding-window-keyed.per=#key
- resilience.rate-limits.sliding-window-keyed.standalone=true
- resilience.rate-limits.fixed-window.rate=5/d
- resilience.rate-limits.fixed-window.shared=true
- resilience.rate-limits.fixed-window.algorithm=fixed-window
- resilience.rate-limits.fixed-window.standalone=true
- resilience.rate-limits.fixed-window-keyed.rate=5/d
- resilience.rate-limits.fixed-window-keyed.shared=true
- resilience.rate-limits.fixed-window-keyed.algorithm=fixed-window
- resilience.rate-limits.fixed-window-keyed.per=#key
- resilience.rate-limits.fixed-window-keyed.standalone=true
- resilience.rate-limits.leaky-bucket.rate=5/d
- resilience.rate-limits.leaky-bucket.shared=true
- resilience.rate-limits.leaky-bucket.algorithm=leaky-bucket
- resilience.rate-limits.leaky-bucket.standalone=true
- resilience.rate-limits.leaky-bucket.max-wait=1s
- resilience.rate-limits.leaky-bucket-keyed.rate=5/d
- resilience.rate-limits.leaky-bucket-keyed.shared=true
- resilience.rate-limits.leaky-bucket-keyed.algorithm=leaky-bucket
- resilience.rate-limits.leaky-bucket-keyed.per=#key
- resilience.rate-limits.leaky-bucket-keyed.standalone=true
- resilience.rate-limits.leaky-bucket-keyed.max-wait=1s
- resilience.rate-limits.lowered.rate=5/d
- resilience.rate-limits.lowered.shared=true
- resilience.rate-limits.lowered.standalone=true
- resilience.rate-limits.api.rate=5/d
- resilience.rate-limits.api.shared=true
- resilience.rate-limits.api.per=tenant
- resilience.rate-limits.api.tiers.Gold-Plus=8/d
- resilience.tenants[0].id=acme
- resilience.tenants[0].tier=Gold-Plus
- resilience.http.tenant=header:X-Tenant
- resilience.http.trusted-peers=127.0.0.1
- resilience.http.rules.api.path=/api
- resilience.http.rules.api.limits=api
keys:
  shop:resilience:v1:changes:
    digest: a9625010a9c6b1e8a822182d7ceb903d0117ab78
    document: |
      format: 1
      changes:
        degradation.level:
          value: P3
          origin: run-time change 2 by code
        rate-limits.lowered.rate:
          value: 2/d
          origin: run-time change 1 by code
      history:
      - version: 1
        at: '2027-01-02T07:19:06.981953703Z'
        by: code
        action: change
        edits:
        - key: rate-limits.lowered.rate
          old: 5/d
          new: 2/d
        undo:
          rate-limits.lowered.rate:
            origin: ''
      - version: 2
        at: '2027-01-02T07:19:07.015426282Z'
        by: code
        action: change
        edits:
        - key: degradation.level
          old: none
          new: P3
        undo:
          degradation.level:
            origin: ''
      end: true
  shop:resilience:v1:instances:
    c6eca092-27fe-4821-aac0-17f989dff6a5: '1798874352065'
  shop:resilience:v1:limit:api::small:
    due: '51839987116000'
    seen: '1798874347223557'
    shape: t 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:api:goldplus:acme:
    due: '32399942741000'
    seen: '1798874347200882'
    shape: t 8 86400000000000 10800000000000 8 0
    skew: '0'
  'shop:resilience:v1:limit:fixedwindow:':
    dropped: '-1'
    due: '60053048635000'
    head: '0'
    seen: '1798874346951365'
    shape: f 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '0'
    used: '3'
  shop:resilience:v1:limit:fixedwindowkeyed::%E5%BC%A0+%E4%B8%89%3A%7Ba%7D:
    dropped: '-1'
    due: '60053047590000'
    head: '0'
    seen: '1798874346952410'
    shape: f 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '0'
    used: '3'
  shop:resilience:v1:limit:fixedwindowkeyed::09ecb6ebc8bcefc733f6f2ec44f791abeed6a99edf0cc31519637898aebd52d8:
    dropped: '-1'
    due: '60053046639000'
    head: '0'
    seen: '1798874346953361'
    shape: f 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '0'
    used: '3'
  shop:resilience:v1:limit:fixedwindowkeyed::42:
    dropped: '-1'
    due: '60053048220000'
    head: '0'
    seen: '1798874346951780'
    shape: f 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '0'
    used: '3'
  'shop:resilience:v1:limit:leakybucket:':
    due: '17280000000000'
    seen: '1798874346959078'
    shape: l 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:leakybucketkeyed::%E5%BC%A0+%E4%B8%89%3A%7Ba%7D:
    due: '17280000000000'
    seen: '1798874346959806'
    shape: l 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:leakybucketkeyed::09ecb6ebc8bcefc733f6f2ec44f791abeed6a99edf0cc31519637898aebd52d8:
    due: '17280000000000'
    seen: '1798874346960216'
    shape: l 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:leakybucketkeyed::42:
    due: '17280000000000'
    seen: '1798874346959530'
    shape: l 5 86400000000000 17280000000000 5 0
    skew: '0'
  'shop:resilience:v1:limit:lowered:':
    cut: '1.9999979917824073'
    cutUntil: '1798943466979491'
    due: '86400000000000'
    seen: '1798874347014193'
    shape: t 2 86400000000000 43200000000000 2 0
    skew: '0'
  'shop:resilience:v1:limit:slidingwindow:':
    '0': 1798874346914277 1
    '1': 1798874346922122 1
    '2': 1798874346929184 1
    dropped: '-1'
    due: '0'
    head: '0'
    seen: '1798874346929184'
    shape: s 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '3'
    used: '3'
  shop:resilience:v1:limit:slidingwindowkeyed::%E5%BC%A0+%E4%B8%89%3A%7Ba%7D:
    '0': 1798874346915612 1
    '1': 1798874346923094 1
    '2': 1798874346930922 1
    dropped: '-1'
    due: '0'
    head: '0'
    seen: '1798874346930922'
    shape: s 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '3'
    used: '3'
  shop:resilience:v1:limit:slidingwindowkeyed::09ecb6ebc8bcefc733f6f2ec44f791abeed6a99edf0cc31519637898aebd52d8:
    '0': 1798874346916130 1
    '1': 1798874346923676 1
    '2': 1798874346931377 1
    dropped: '-1'
    due: '0'
    head: '0'
    seen: '1798874346931377'
    shape: s 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '3'
    used: '3'
  shop:resilience:v1:limit:slidingwindowkeyed::42:
    '0': 1798874346914757 1
    '1': 1798874346922730 1
    '2': 1798874346929856 1
    dropped: '-1'
    due: '0'
    head: '0'
    seen: '1798874346929856'
    shape: s 5 86400000000000 17280000000000 5 0
    skew: '0'
    tail: '3'
    used: '3'
  'shop:resilience:v1:limit:tokenbucket:':
    due: '51839983997000'
    seen: '1798874346907404'
    shape: t 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:tokenbucketkeyed::%E5%BC%A0+%E4%B8%89%3A%7Ba%7D:
    due: '51839985700000'
    seen: '1798874346908356'
    shape: t 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:tokenbucketkeyed::09ecb6ebc8bcefc733f6f2ec44f791abeed6a99edf0cc31519637898aebd52d8:
    due: '51839986046000'
    seen: '1798874346908753'
    shape: t 5 86400000000000 17280000000000 5 0
    skew: '0'
  shop:resilience:v1:limit:tokenbucketkeyed::42:
    due: '51839985148000'
    seen: '1798874346907759'
    shape: t 5 86400000000000 17280000000000 5 0
    skew: '0'
