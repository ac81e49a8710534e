;;;; Sequences that are long, and that the user's functions change. library-calls.lisp has the ordinary calls.

(in-package #:traps)

;; On stock each of these takes minutes, which the harness does not allow.
(defcase long-sequences-take-no-quadratic-time
  (once (let ((v (make-array 400000))) (dotimes (i 400000) (setf (aref v i) (if (zerop (mod i 50000)) 1 0))) (position 1 (sort v #'<))) 399992)
  (once (length (remove-duplicates (loop for i below 400000 collect (floor i 2)))) 200000)
  (once (length (delete-duplicates (loop for i below 200000 collect (list i (princ-to-string (floor i 2)))) :key #'second :test #'equal)) 100000)
  (once (let ((list (make-list 400000))) (mismatch list (append list '(1)))) 400000))

(defcase a-vector-that-shrinks-under-a-function-is-not-read-beyond-its-end
  (defun %shrinking (call &aux (vector (make-array 5000 :adjustable t :initial-element 1)))
    (handler-case (progn (funcall call (lambda (&rest arguments) arguments (adjust-array vector 2) nil) vector) :returned)
      (error () :error)))
  (once (mapcar #'%shrinking (list #'find-if #'count-if #'remove-if (lambda (f v) (sort v f)) (lambda (f v) (reduce f v))))
        (:error :error :error :error :error))
  (once (let ((string (make-array 40 :element-type 'character :fill-pointer t :initial-element #\a)))
          (count #\Nul (map 'string (lambda (c) (setf (fill-pointer string) 2) c) string)))
        38))

(defcase a-string-that-shrinks-under-its-stream-is-not-read-beyond-its-end
  (once (let* ((string (make-array 5000 :element-type 'character :adjustable t :initial-element #\a)) (stream (make-string-input-stream string)))
          (adjust-array string 1)
          (list (read-char stream) (signals error (peek-char nil stream)) (signals error (read-char stream)) (signals error (read-line stream))))
        (#\a t t t)))

(defcase compiled-find-looks-through-lists-and-vectors
  (defparameter %finders (at-each-policy (x sequence) (list (find x sequence) (find x sequence :test #'equalp))))
  (once (loop for sequence in (list "Ab" (list #\A #\b) (vector #\A #\b) "" nil) collect (agreed %finders #\a sequence))
        ((nil #\A) (nil #\A) (nil #\A) (nil nil) (nil nil))))

;; Up to 16 lie in a list on the stack, and from 63 on they come on Lisp's stack.
(defcase concatenate-takes-any-number-of-sequences
  (once (loop for count in '(0 1 4 5 16 17 62 63 64 5000)
              for parts = (loop for i below count collect (nth (mod i 3) (list (string (code-char 945)) (coerce "b" 'base-string) '(#\c))))
              unless (equal (coerce (apply #'concatenate 'string parts) 'list) (mapcar (lambda (part) (elt part 0)) parts)) collect count)
        ())
  (once (multiple-value-list (concatenate 'list '(1) #(2))) ((1 2)))
  (once (signals program-error (apply #'concatenate '())) t))

(defcase a-key-or-a-predicate-is-any-function-of-one-argument
  (in-compiled-file (defun %one (x) (values (- x) 0)) (defun %two (x y) (+ x y)) (defun %some (x &optional (y 0)) (- y x))
                    (defun %closure (y) (lambda (x) (- y x))))
  (defmethod %generic (x) (- x))
  (defun %uses (f)
    (list (find -2 '(1 2 3) :key f) (count-if f #(1 2 3)) (map 'list f #(1 2)) (sort (list 1 2 3) #'< :key f)
          (length (remove-duplicates (loop for i below 200 collect (mod i 7)) :key f))))
  (once (remove-duplicates (mapcar #'%uses (list #'%one #'%some (%closure 0) #'%generic (lambda (x) (- x)) #'-)) :test #'equal)
        ((2 3 (-1 -2) (3 2 1) 7)))
  (once (list (signals program-error (find 1 '(1) :key #'%two)) (signals program-error (find-if #'%two '(1)))
              (signals program-error (map 'list #'%two '(1))) (signals program-error (sort (list 1 2) #'< :key #'%two)))
        (t t t t)))
