package dev.resilience.core;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.resilience.core.spi.ReactiveDriver;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.resilience.core");

    private static final List<String> POLICIES =
            List.of("ratelimit", "breaker", "timeout", "degradation", "retry", "bulkhead", "overload");

    @Test
    void theCoreNeedsOnlyTheJdkOutsideItsReactorClasses() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..reactor")
                .and()
                .doNotBelongToAnyOf(ReactiveDriver.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("reactor..", "org.reactivestreams..", "dev.resilience..reactor")
                .check(CORE);
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework..")
                .check(CORE);
    }

    @Test
    void noPolicyImportsAnother() {
        for (String policy : POLICIES) {
            noClasses()
                    .that()
                    .resideInAnyPackage(POLICIES.stream()
                            .filter(other -> !other.equals(policy))
                            .map(other -> "..core.internal." + other + "..")
                            .toArray(String[]::new))
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage("..core.internal." + policy + "..")
                    .check(CORE);
        }
    }

    @Test
    void onlyTheSystemTimeSourceReadsAClock() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(SystemTime.class)
                .should()
                .accessTargetWhere(named("java.lang.System.nanoTime"))
                .check(CORE);
    }

    @Test
    void nothingSleepsOrReadsTheWallClockSoItsJumpsChangeNothing() {
        noClasses()
                .should()
                .accessTargetWhere(
                        named(
                                "java.lang.System.currentTimeMillis|java.lang.Thread.sleep|java.time.\\w+.now|java.time.Clock.\\w+|java.util.Date.<init>"))
                .check(CORE);
    }

    private static DescribedPredicate<JavaAccess<?>> named(String pattern) {
        return DescribedPredicate.describe(
                pattern, access -> (access.getTargetOwner().getName() + "." + access.getName()).matches(pattern));
    }
}
