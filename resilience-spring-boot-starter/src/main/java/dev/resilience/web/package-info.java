/** What the servlet and WebFlux stacks share: problem replies, and the statuses that exceptions carry. */
@NullMarked
package dev.resilience.web;

import org.jspecify.annotations.NullMarked;
