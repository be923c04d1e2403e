package dev.resilience.core.internal.overload;

import java.util.Map;

/** A resource that can be full, as reports see it. */
interface Pressure {
    /** Such as "the pool orders". */
    String name();

    int capacity();

    Map<String, Integer> holdersByFlow();

    Map<String, Integer> waitersByFlow();
}
