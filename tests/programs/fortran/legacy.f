C     Storage association, ENTRY, old branches and Hollerith data.
      PROGRAM LEGACY
      IMPLICIT INTEGER (T), CHARACTER*4 (S)
      COMMON /SHARED/ K(3), X // TOTAL
      DIMENSION M(2,2), L(4), IH(2)
      CHARACTER*8 LONG, PAD
      EQUIVALENCE (M(1,2), L(1)), (LONG(5:), SHORT), (R, IR)
      EXTERNAL PAD
      DATA ((M(I,J), I = 1, 2), J = 1, 2) / 1, 2*5, 9 /
      DATA LONG / 'ABCDEFGH' /, IH / 4HOLD , 4HTEXT /
      TWICE(I) = 2*I + K(1)
      R = 1.0
      WRITE (6, 100) L(1), L(2), SHORT, IR, IH
  100 FORMAT (1H , 2I3, 1X, A, I12, 1X, 2A4)
      WRITE (6, '(4I4, F5.1)') K, TWICE(TWICE(1)), X
      CALL START(10)
      CALL ADD(5)
      CALL ADD(7)
      PRINT '(I4, F6.1, I4, 1X, 2A)', TOTAL, HALF(5), IHALF(5),
     &      PAD('AB'), '|'
      DO 30 I = 1, 3
         GO TO (10, 20), I
         IF (I - 3) 10, 25, 10
   10    PRINT '(A)', 'ONE'
         GOTO 30
   20    PRINT '(A)', 'TWO'
         GOTO 30
   25    PRINT '(A)', 'THREE'
   30 CONTINUE
      ASSIGN 50 TO NEXT
      ASSIGN 110 TO IFMT
      GO TO NEXT
   40 PRINT '(A)', 'SKIPPED'
   50 CALL PICK(2, *40, *60)
      GO TO 40
   60 DO 70 Y = 0.5, 1.6, 0.5
   70 WRITE (6, IFMT) Y
  110 FORMAT (F4.1)
      D O 8 0 I = 1.5
      CALL FILL(L, 4)
      PRINT '(F4.1, 4I2)', DO80I, L
      END

      BLOCK DATA
      COMMON /SHARED/ I, J, K, X
      DATA I, J, K, X / 1, 2, 3, 4.5 /
      END

      SUBROUTINE START(N)
      COMMON ISUM
      ISUM = N
      RETURN
      ENTRY ADD(M)
      ISUM = ISUM + M
      END

      FUNCTION HALF(N)
      HALF = N / 2.0
      RETURN
      ENTRY IHALF(N)
      IHALF = N / 2
      END

      CHARACTER*(*) FUNCTION PAD(TEXT)
      CHARACTER*(*) TEXT
      PAD = TEXT
      PAD(LEN(PAD):) = '.'
      END

      SUBROUTINE PICK(N, *, *)
      RETURN N
      END

      SUBROUTINE FILL(L, N)
      DIMENSION L(1)
      DO 10 I = 1, N
   10 L(I) = I
      END
