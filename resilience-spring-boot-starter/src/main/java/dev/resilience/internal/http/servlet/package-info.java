/** The servlet stack's side of requests and replies. */
@NullMarked
package dev.resilience.internal.http.servlet;

import org.jspecify.annotations.NullMarked;
