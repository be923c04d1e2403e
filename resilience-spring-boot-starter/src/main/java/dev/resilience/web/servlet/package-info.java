/** The servlet stack's side of requests and replies. */
@NullMarked
package dev.resilience.web.servlet;

import org.jspecify.annotations.NullMarked;
