package org.springframework.samples;

import dev.resilience.annotation.RateLimited;

/** Spring's sample applications, on which people try a library first, live in this package. */
public class Clinic {
    @RateLimited("1/s")
    public void visit() {}
}
