/** Shows overload control the web server's threads and queue, which no guard can see. */
@NullMarked
package dev.resilience.internal.overload;

import org.jspecify.annotations.NullMarked;
