/** Reads the socket's peer and the forwarded header from each web server's own request. */
@NullMarked
package dev.resilience.internal.http.server;

import org.jspecify.annotations.NullMarked;
