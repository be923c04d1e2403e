package dev.resilience.core.internal.overload;

import java.util.Map;

/** A resource that can be full, as it appears in reports. */
interface LimitedResource {
    /** Such as "the pool orders". */
    String name();

    int capacity();

    Map<String, Integer> holdersByFlow();

    Map<String, Integer> waitersByFlow();
}
