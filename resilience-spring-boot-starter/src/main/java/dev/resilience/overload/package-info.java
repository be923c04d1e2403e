/** Shows automatic shedding the web server's own queue, which no guard can see. */
@NullMarked
package dev.resilience.overload;

import org.jspecify.annotations.NullMarked;
