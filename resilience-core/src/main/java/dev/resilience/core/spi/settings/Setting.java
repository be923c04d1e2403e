package dev.resilience.core.spi.settings;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Describes a component of a settings record. With no default, a setting that is left out is null or empty. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Setting {
    /** The default, as text. */
    String value() default "";

    /** An example of a value. Giving one makes the setting required. */
    String required() default "";

    /** Whether methods that share a guard's name may each have their own value. Such a setting is also fixed. */
    boolean perMethod() default false;

    /** Whether the setting cannot be changed at run time. */
    boolean fixed() default false;

    /**
     * Whether the names in a map are exact text, in which case, dashes and dots count. The canonical key of such an
     * entry has its name in brackets, as in {@code overrides[SKU-1]}.
     */
    boolean exactNames() default false;
}
