/** The annotations that guard a bean's methods. Each attribute is also a setting, which overrides it. */
@NullMarked
package dev.resilience.annotation;

import org.jspecify.annotations.NullMarked;
