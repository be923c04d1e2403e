package dev.resilience;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses STARTER = new ClassFileImporter().importPath("target/classes");

    /** An application that lacks the library never loads those packages. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            org.springframework.security.. | dev.resilience.security
            org.springframework.transaction.. | dev.resilience.transaction
            java.sql.. | dev.resilience.jdbc
            org.springframework.jdbc.. | dev.resilience.jdbc
            jakarta.servlet.. | dev.resilience.web.servlet dev.resilience.security
            org.springframework.data.. | dev.resilience.redis
            io.lettuce.. | dev.resilience.redis
            io.micrometer.tracing.. | dev.resilience.observe
            org.springframework.web.servlet.. | dev.resilience.web.servlet
            org.springframework.web.server.. | dev.resilience.web.gateway dev.resilience.web.reactive dev.resilience.security
            org.springframework.web.. | dev.resilience.web.. dev.resilience.security
            org.springframework.cloud.. | dev.resilience.web.gateway
            reactor.. | dev.resilience.web.gateway dev.resilience.reactive dev.resilience.web.client dev.resilience.web.reactive dev.resilience.security dev.resilience.overload dev.resilience.r2dbc dev.resilience.cache
            io.r2dbc.. | dev.resilience.r2dbc
            com.baomidou.. | dev.resilience.jdbc
            jakarta.persistence.. | dev.resilience.transaction
            org.springframework.orm.. | dev.resilience.transaction
            """)
    void anOptionalLibraryStaysInItsPackages(String library, String packages) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages.split(" "))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(STARTER);
    }
}
