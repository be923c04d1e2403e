/**
 * HTTP rules, caller lists, tenants, canaries and problem responses. The servlet, WebFlux and gateway packages are
 * adapters for this logic.
 */
@NullMarked
package dev.resilience.internal.http;

import org.jspecify.annotations.NullMarked;
