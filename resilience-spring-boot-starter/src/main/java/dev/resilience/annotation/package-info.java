/**
 * The annotations that guard the methods of Spring beans.
 *
 * <p>They can be placed on methods, classes and interfaces, and can be used in composed annotations. For each
 * annotation type, the one nearest to the method applies. A guard acts only on calls that come through the bean's
 * proxy. The guards always wrap a call in this order, outermost first: {@link Degradable}, {@link Retry},
 * {@link RateLimited}, {@link Bulkhead}, {@link CircuitBreaker}, {@link Timeout}.
 *
 * <p>Each attribute except {@code name} is also a setting, and the setting overrides the attribute. An empty string, an
 * empty array or {@code Integer.MIN_VALUE} means that the attribute is not set. Its value then comes from
 * {@code resilience.defaults}, or else is the default that the attribute describes. Text attributes can contain
 * property placeholders. An invalid value stops start-up.
 *
 * <p>A duration needs a unit, as in {@code 500ms}, {@code 2s} or {@code 10m}. It cannot be negative or longer than 3650
 * days. A name consists of letters, digits and dashes. Names match without regard to case and dashes.
 */
@NullMarked
package dev.resilience.annotation;

import org.jspecify.annotations.NullMarked;
