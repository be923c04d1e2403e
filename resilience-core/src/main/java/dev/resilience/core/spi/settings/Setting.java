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

    /** An example of a value. A setting that has one must be stated. */
    String required() default "";

    /** Belongs to the guarded method, so methods that share a name may differ in it. It is fixed at start-up. */
    boolean perMethod() default false;

    /** Cannot be changed at run time. */
    boolean fixed() default false;
}
