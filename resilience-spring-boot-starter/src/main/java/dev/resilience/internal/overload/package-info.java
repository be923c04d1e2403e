/** Shows automatic shedding the web server's own queue, which no guard can see. */
@NullMarked
package dev.resilience.internal.overload;

import org.jspecify.annotations.NullMarked;
